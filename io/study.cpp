#include "io/study.hpp"

#include <array>
#include <utility>

#include "io/dicom_file.hpp"

namespace braggtrace {
namespace {

std::array<std::pair<DcmTagKey, std::string Study::*>, 11> study_attributes() {
    return {{{DCM_SpecificCharacterSet, &Study::character_set},
             {DCM_PatientName, &Study::patient_name},
             {DCM_PatientID, &Study::patient_id},
             {DCM_PatientBirthDate, &Study::patient_birth_date},
             {DCM_PatientSex, &Study::patient_sex},
             {DCM_StudyInstanceUID, &Study::uid},
             {DCM_StudyID, &Study::id},
             {DCM_StudyDate, &Study::date},
             {DCM_StudyTime, &Study::time},
             {DCM_AccessionNumber, &Study::accession_number},
             {DCM_ReferringPhysicianName, &Study::referring_physician}}};
}

}  // namespace

Study read_study(const DicomItem& dataset) {
    Study study;
    for (const auto& [tag, member] : study_attributes()) study.*member = dataset.stored_text(tag);
    return study;
}

void put_series(const DicomItem& dataset, const Study& study, const std::string& modality,
                const std::string& series_uid) {
    for (const auto& [tag, member] : study_attributes()) dataset.put(tag, study.*member);
    if (study.character_set.empty()) dataset.remove(DCM_SpecificCharacterSet);
    if (study.uid.empty()) dataset.put(DCM_StudyInstanceUID, new_uid());
    dataset.put(DCM_Modality, modality);
    dataset.put(DCM_SeriesInstanceUID, series_uid.empty() ? new_uid() : series_uid);
    dataset.put(DCM_SeriesNumber, 1);
    dataset.put(DCM_OperatorsName, "");
    dataset.put(DCM_Manufacturer, "braggtrace");
    dataset.put(DCM_SoftwareVersions, BRAGGTRACE_VERSION);
}

}  // namespace braggtrace

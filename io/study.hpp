#pragma once

#include <string>

namespace braggtrace {

class DicomItem;

/// The patient and the study that a file belongs to. The texts are bytes in `character_set`, so that they
/// reach a new file unchanged; for display, use DicomItem::text.
struct Study {
    std::string character_set;
    std::string patient_name;
    std::string patient_id;
    std::string patient_birth_date;
    std::string patient_sex;
    std::string uid;
    std::string id;
    std::string date;
    std::string time;
    std::string accession_number;
    std::string referring_physician;
};

Study read_study(const DicomItem& dataset);

/// Makes a new data set part of a series of that study: the patient, study, series and equipment modules.
void put_series(const DicomItem& dataset, const Study& study, const std::string& modality,
                const std::string& series_uid);

}  // namespace braggtrace

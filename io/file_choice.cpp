#include "io/file_choice.hpp"

#include <dcmtk/dcmdata/dcuid.h>
#include <fmt/format.h>

namespace braggtrace {
namespace {

std::string list_series(const Folder& folder) {
    std::string list;
    for (const CtSeries& series : folder.ct_series)
        list += fmt::format("\n  {}  number {}, {} files, \"{}\"", series.uid, series.number,
                            series.files.size(), series.description);
    return list;
}

void check_no_damaged_slice(const Folder& folder, const std::string& series_uid) {
    for (const DicomFile& file : folder.damaged) {
        const std::string sop_class = file.sop_class_uid();
        const std::string uid = file.root().stored_text(DCM_SeriesInstanceUID);
        if ((sop_class.empty() || is_ct_class(sop_class)) &&
            (series_uid.empty() || uid.empty() || uid == series_uid))
            throw InputError("{}", file.problem());
    }
}

}  // namespace

const CtSeries& choose_series(const Folder& folder, const SeriesWish& wish) {
    if (folder.ct_series.empty()) {
        check_no_damaged_slice(folder, "");
        throw InputError(
            "{}: no DICOM CT images found; give the folder that holds the slices, or a .mha, .nrrd or "
            ".nii file",
            folder.path.string());
    }
    std::vector<const CtSeries*> candidates;
    for (const CtSeries& series : folder.ct_series)
        if (wish.choice.empty() || wish.choice == series.uid || wish.choice == series.number)
            candidates.push_back(&series);
    if (candidates.empty())
        throw InputError("{}: no CT series has the UID or number {}; give --series one of:{}",
                         folder.path.string(), wish.choice, list_series(folder));
    // A lone image is a scout.
    prefer(candidates, [](const CtSeries* series) {
        return series->files.size() > 1 || series->files.front().root().has(DCM_NumberOfFrames);
    });
    prefer(candidates,
           [&](const CtSeries* series) { return series->frame_of_reference == wish.frame_of_reference; });
    prefer(candidates, [&](const CtSeries* series) { return series->uid == wish.referenced_uid; });
    if (candidates.size() > 1)
        throw InputError("{}: several CT series fit; choose one with --series UID:{}", folder.path.string(),
                         list_series(folder));
    check_no_damaged_slice(folder, candidates.front()->uid);
    return *candidates.front();
}

const DicomFile* choose_structure_set(const std::vector<const Folder*>& folders,
                                      const std::string& frame_of_reference,
                                      const std::string& referenced_uid) {
    const auto uid = [](const DicomFile* file) { return file->root().text(DCM_SOPInstanceUID); };
    std::vector<const DicomFile*> candidates;
    for (const Folder* folder : folders)
        for (const DicomFile& file : folder->structure_sets) {
            const auto is_copy = [&](const DicomFile* known) {
                return uid(known) == uid(&file) &&
                       std::filesystem::file_size(known->path()) == std::filesystem::file_size(file.path());
            };
            if (frame_of_reference_of(file) == frame_of_reference &&
                std::ranges::none_of(candidates, is_copy))
                candidates.push_back(&file);
        }
    prefer(candidates, [&](const DicomFile* file) { return uid(file) == referenced_uid; });
    if (candidates.size() == 1 && uid(candidates.front()) == referenced_uid) return candidates.front();

    for (const Folder* folder : folders)
        for (const DicomFile& file : folder->damaged)
            if (file.sop_class_uid() == UID_RTStructureSetStorage)
                throw InputError("{}, or give --structures FILE or --structures none", file.problem());
    if (candidates.size() > 1) {
        std::string list;
        for (const DicomFile* file : candidates) list += "\n  " + file->path().string();
        throw InputError(
            "several structure sets fit the CT; choose one with --structures FILE, or give "
            "--structures none:{}",
            list);
    }
    return candidates.empty() ? nullptr : candidates.front();
}

std::string referenced_series_of(const DicomFile& structure_set) {
    for (const DicomItem& frame : structure_set.root().items(DCM_ReferencedFrameOfReferenceSequence))
        for (const DicomItem& study : frame.items(DCM_RTReferencedStudySequence))
            if (const auto series = study.first_item(DCM_RTReferencedSeriesSequence))
                return series->text(DCM_SeriesInstanceUID);
    return {};
}

}  // namespace braggtrace

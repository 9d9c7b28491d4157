#include "io/folder.hpp"

#include <dcmtk/dcmdata/dcuid.h>
#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "core/parallel.hpp"
#include "io/dicom_setup.hpp"

namespace braggtrace {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_folder_files = 100'000;

enum class FileStart { dicom, cut_short, other };

/// DCMTK would try to parse any file as a bare data set, which is slow for a large one.
FileStart classify_start(const fs::path& path) {
    constexpr std::size_t preamble = 128;
    std::ifstream in(path, std::ios::binary);
    std::string start(preamble + 4, '\0');
    in.read(start.data(), std::ssize(start));
    const bool is_bare_data_set = (start[0] == 2 || start[0] == 8) && start[1] == 0 && start[3] == 0;
    if (start.ends_with("DICM") || is_bare_data_set) return FileStart::dicom;
    return !in && start.find_first_not_of('\0') >= preamble ? FileStart::cut_short : FileStart::other;
}

/// `CT.1.2.840.dcm` and `CT.1.2.97.dcm` are named alike.
std::string name_without_digits(const fs::path& path) {
    std::string name = path.filename();
    std::erase_if(name, [](char letter) { return letter >= '0' && letter <= '9'; });
    return name;
}

bool is_ct_class(const std::string& sop_class) {
    return sop_class == UID_CTImageStorage || sop_class == UID_EnhancedCTImageStorage ||
           sop_class == UID_LegacyConvertedEnhancedCTImageStorage;
}

void add_ct_file(Folder& folder, const DicomFile& file) {
    const DicomItem image = file.root();
    const std::string uid = image.text(DCM_SeriesInstanceUID);
    auto series = std::ranges::find(folder.ct_series, uid, &CtSeries::uid);
    if (series == folder.ct_series.end())
        series = folder.ct_series.insert(series, {uid,
                                                  image.text(DCM_SeriesNumber),
                                                  image.text(DCM_SeriesDescription),
                                                  frame_of_reference_of(file),
                                                  {}});
    series->files.push_back(file);
}

void add_file(Folder& folder, const DicomFile& file) {
    const std::string sop_class = file.sop_class_uid();
    if (!file.problem().empty())
        folder.damaged.push_back(file);
    else if (is_ct_class(sop_class) && file.root().text(DCM_ImageType).find("LOCALIZER") == std::string::npos)
        add_ct_file(folder, file);
    else if (sop_class == UID_RTIonPlanStorage || sop_class == UID_RTPlanStorage)
        folder.plans.push_back(file);
    else if (sop_class == UID_RTStructureSetStorage)
        folder.structure_sets.push_back(file);
    else if (sop_class == UID_RTDoseStorage)
        folder.doses.push_back(file);
    else
        ++folder.other_files;
}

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

std::vector<fs::path> list_files(const fs::path& folder, Subfolders subfolders) {
    if (fs::is_regular_file(folder)) return {folder};
    std::vector<fs::path> files;
    const auto options = subfolders == Subfolders::skip ? fs::directory_options::none
                                                        : fs::directory_options::follow_directory_symlink |
                                                              fs::directory_options::skip_permission_denied;
    std::set<fs::path> visited = {fs::canonical(folder)};
    for (auto entry = fs::recursive_directory_iterator(folder, options); entry != fs::end(entry); ++entry) {
        std::error_code broken_link;
        if (entry->is_regular_file(broken_link)) {
            files.push_back(entry->path());
        } else if (subfolders == Subfolders::skip || entry->path().filename().string().starts_with('.') ||
                   !visited.insert(fs::canonical(entry->path(), broken_link)).second) {
            entry.disable_recursion_pending();
        }
        if (files.size() > max_folder_files)
            throw InputError("{}: it holds over {} files; give the folder of one patient", folder.string(),
                             max_folder_files);
    }
    std::ranges::sort(files);
    return files;
}

Folder scan_folder(const fs::path& path, Subfolders subfolders) {
    std::vector<fs::path> paths;
    try {
        paths = list_files(path.empty() ? "." : path, subfolders);
    } catch (const fs::filesystem_error& error) {
        throw InputError("{}: {}; give a folder that can be read", path.string(), error.code().message());
    }
    set_up_dcmtk();
    std::vector<FileStart> starts(paths.size());
    std::vector<std::optional<DicomFile>> files(paths.size());
    parallel_for(static_cast<int>(paths.size()), [&](int i) {
        starts[i] = classify_start(paths[i]);
        if (starts[i] != FileStart::other) files[i] = DicomFile::load_leniently(paths[i]);
    });

    // A file too short to tell counts as damaged if it is named like the DICOM files around it.
    std::set<std::string> dicom_names;
    for (std::size_t i = 0; i < paths.size(); ++i)
        if (starts[i] == FileStart::dicom) dicom_names.insert(name_without_digits(paths[i]));
    Folder folder;
    folder.path = path;
    for (std::size_t i = 0; i < paths.size(); ++i) {
        if (files[i] && dicom_names.contains(name_without_digits(paths[i])))
            add_file(folder, *files[i]);
        else
            ++folder.other_files;
    }
    return folder;
}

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
                return uid(known) == uid(&file) && fs::file_size(known->path()) == fs::file_size(file.path());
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

std::string frame_of_reference_of(const DicomFile& file) {
    const DicomItem root = file.root();
    // A structure set's contours name their frame themselves.
    if (const auto roi = root.first_item(DCM_StructureSetROISequence);
        roi && roi->has(DCM_ReferencedFrameOfReferenceUID))
        return roi->text(DCM_ReferencedFrameOfReferenceUID);
    if (root.has(DCM_FrameOfReferenceUID)) return root.text(DCM_FrameOfReferenceUID);
    return root.first_item(DCM_ReferencedFrameOfReferenceSequence)
        .value_or(root)
        .text(DCM_FrameOfReferenceUID);
}

std::string referenced_series_of(const DicomFile& structure_set) {
    for (const DicomItem& frame : structure_set.root().items(DCM_ReferencedFrameOfReferenceSequence))
        for (const DicomItem& study : frame.items(DCM_RTReferencedStudySequence))
            if (const auto series = study.first_item(DCM_RTReferencedSeriesSequence))
                return series->text(DCM_SeriesInstanceUID);
    return {};
}

}  // namespace braggtrace

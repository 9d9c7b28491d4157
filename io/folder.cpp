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

bool is_ct_class(const std::string& sop_class) {
    return sop_class == UID_CTImageStorage || sop_class == UID_EnhancedCTImageStorage ||
           sop_class == UID_LegacyConvertedEnhancedCTImageStorage;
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

}  // namespace braggtrace

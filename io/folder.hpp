#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "io/dicom_file.hpp"

namespace braggtrace {

/// The files of one CT series, without its scouts, in no particular order.
struct CtSeries {
    std::string uid;
    std::string number;
    std::string description;
    std::string frame_of_reference;
    std::vector<DicomFile> files;
};

/// The DICOM files of a folder, parsed once and sorted by path. Their pixels stay on disk.
struct Folder {
    std::filesystem::path path;
    std::vector<CtSeries> ct_series;
    /// RT Ion Plans, and RT Plans so that they can be refused by name.
    std::vector<DicomFile> plans;
    std::vector<DicomFile> structure_sets;
    std::vector<DicomFile> doses;
    /// Truncated or damaged DICOM files, each with its `problem()`.
    std::vector<DicomFile> damaged;
    /// Scouts, other kinds of DICOM, and files that are not DICOM.
    int other_files = 0;
};

enum class Subfolders { skip, include };

/// The files that `scan_folder` would look at, sorted. Throws std::filesystem::filesystem_error.
std::vector<std::filesystem::path> list_files(const std::filesystem::path& folder,
                                              Subfolders subfolders = Subfolders::skip);

/// Reads the files in parallel. A path that names a file gives a folder of that file alone.
Folder scan_folder(const std::filesystem::path& path, Subfolders subfolders = Subfolders::skip);

bool is_ct_class(const std::string& sop_class);

/// The frame of reference of an image, plan, dose or structure set. Empty if it states none.
std::string frame_of_reference_of(const DicomFile& file);

}  // namespace braggtrace

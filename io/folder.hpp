#pragma once

#include <algorithm>
#include <filesystem>
#include <functional>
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

/// Keeps the candidates that pass, unless none does.
template <class T, class Test>
void prefer(std::vector<T>& candidates, Test passes) {
    if (std::ranges::any_of(candidates, passes)) std::erase_if(candidates, std::not_fn(passes));
}

/// What is known of the wanted series. Any of it may be empty.
struct SeriesWish {
    /// The user's choice (`--series`): a SeriesInstanceUID or a SeriesNumber. It must match.
    std::string choice;
    /// The series that the structure set was drawn on.
    std::string referenced_uid;
    /// The plan's.
    std::string frame_of_reference;
};

/// The only series, or the one that the wish singles out. Refuses, with a list, if that is ambiguous, and if
/// a damaged file may be one of its slices.
const CtSeries& choose_series(const Folder& folder, const SeriesWish& wish = {});

/// The structure set in that frame of reference; among several, the one with the plan's `referenced_uid`.
/// Null if there is none. Refuses, with a list, if that is ambiguous, and if a damaged file may be the one.
const DicomFile* choose_structure_set(const std::vector<const Folder*>& folders,
                                      const std::string& frame_of_reference,
                                      const std::string& referenced_uid);

/// The frame of reference of an image, plan, dose or structure set. Empty if it states none.
std::string frame_of_reference_of(const DicomFile& file);

/// The UID of the series that a structure set was drawn on. Empty if it states none.
std::string referenced_series_of(const DicomFile& structure_set);

}  // namespace braggtrace

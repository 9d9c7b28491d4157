#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "core/volume.hpp"
#include "io/study.hpp"

namespace braggtrace {

struct CtSeries;

/// A CT. One from a MetaImage, NRRD or NIfTI file has no study, series, frame of reference or position.
struct Ct {
    /// CT numbers, none below `air_hu`.
    Volume<std::int16_t> hu;
    Study study;
    std::string series_uid;
    std::string frame_of_reference;
    /// PatientPosition, such as "HFS".
    std::string position;
    /// The files that were read.
    std::vector<std::filesystem::path> files;
    /// What the user should know, such as that uneven slices were resampled.
    std::vector<std::string> notes;
};

Ct read_ct(const CtSeries& series);

/// From a folder with one series, an Enhanced CT file, or a MetaImage, NRRD or NIfTI file.
Ct read_ct(const std::filesystem::path& path);

/// Writes `ct_0001.dcm` and so on into a folder, which is created. The caller supplies the UIDs.
void write_ct(const Ct& ct, const std::filesystem::path& folder);

}  // namespace braggtrace

#pragma once

#include <cstdint>
#include <filesystem>
#include <span>

#include "core/volume.hpp"

namespace braggtrace {

/// Whether the name ends as those of MetaImage, NRRD or NIfTI files do.
bool is_itk_volume(const std::filesystem::path& path);

/// Any scalar type. Every value returned is finite.
Volume<float> read_itk_volume(const std::filesystem::path& path);

/// Rounded to whole CT numbers, none below `air_hu`.
Volume<std::int16_t> read_itk_ct(const std::filesystem::path& path);

/// Reads the header only.
Grid read_itk_grid(const std::filesystem::path& path);

/// As 32-bit floats, in the format of the extension: .mha, .nrrd or .nii.
void write_itk_volume(const std::filesystem::path& path, const Grid& grid, std::span<const float> values);

}  // namespace braggtrace

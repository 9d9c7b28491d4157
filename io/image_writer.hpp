#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>

#include "core/volume.hpp"
#include "io/dicom_file.hpp"

namespace braggtrace {

/// The image plane and pixel modules of slice `k` of a grid, for 16 bits.
void put_image_plane(const DicomItem& dataset, const Grid& grid, int k, bool is_signed);

/// Fills the pixels of one frame, or returns false to leave them zero. Called from several threads.
using FrameSource = std::function<bool(int, std::span<std::uint16_t>)>;

/// Saves a file and streams its pixels after it, so that they are never all in memory.
void save_with_frames(const DicomFile& file, const std::filesystem::path& path, const FrameSource& source);

}  // namespace braggtrace

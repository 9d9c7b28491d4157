#pragma once

#include <functional>

#include "io/dicom_file.hpp"

namespace braggtrace {

/// The layout of a grey image's pixels.
struct PixelFormat {
    int columns = 0;
    int rows = 0;
    int frames = 1;
    int bits_allocated = 16;
    int bits_stored = 16;
    bool is_signed = false;

    std::size_t frame_pixels() const { return static_cast<std::size_t>(columns) * rows; }
};

/// Refuses a transfer syntax that cannot be decoded, and pixel data shorter than the header says.
PixelFormat read_pixel_format(const DicomFile& file);

/// Decodes frame after frame, each to the place that `destination` names.
void read_frames(const DicomFile& file, const PixelFormat& format,
                 const std::function<void*(int)>& destination);

/// The steps to the next column and the next row, and the unit normal, from ImageOrientationPatient and
/// PixelSpacing. Enhanced images keep those two in separate items.
Eigen::Matrix3d read_image_axes(const DicomItem& orientation, const DicomItem& measures);

/// ImagePositionPatient.
Eigen::Vector3d read_image_position(const DicomItem& item);

}  // namespace braggtrace

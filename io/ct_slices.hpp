#pragma once

#include <vector>

#include "core/volume.hpp"
#include "io/ct_pixels.hpp"
#include "io/folder.hpp"
#include "io/image_reader.hpp"

namespace braggtrace {

/// A CT file, or one frame of an Enhanced CT file.
struct CtSlice {
    const DicomFile* file = nullptr;
    int frame = 0;
    PixelFormat format;
    CtCoding coding;
    /// See read_image_axes.
    Eigen::Matrix3d axes;
    Eigen::Vector3d position;
    /// Nominal, in mm; 0 if not stated.
    double thickness = 0;
    /// InstanceNumber; 0 if not stated.
    double number = 0;
};

/// The slices of a series as one volume.
struct CtStack {
    /// In the order of `heights`.
    std::vector<CtSlice> slices;
    /// The slices' rising positions along their normal, mm.
    std::vector<double> heights;
    /// With the mean step between slices.
    Grid grid;
};

/// Reads no pixels. Leaves out copies of a slice, and scouts. Refuses gaps and slices that form no volume.
CtStack stack_slices(const CtSeries& series);

}  // namespace braggtrace

#pragma once

#include <cstdint>

#include "core/physics/material.hpp"
#include "core/physics/numerics.hpp"

namespace braggtrace {

struct Point {
    float x;
    float y;
    float z;
};

/// An affine map in single precision.
struct AffineMap {
    float rows[3][4];

    BT_HOST_DEVICE Point operator()(Point p) const { return {row(0, p), row(1, p), row(2, p)}; }
    BT_HOST_DEVICE float row(int i, Point p) const {
        return rows[i][0] * p.x + (rows[i][1] * p.y + (rows[i][2] * p.z + rows[i][3]));
    }
};

BT_HOST_DEVICE Material mix(Material from, Material to, float fraction) {
    return {mix(from.stopping_power, to.stopping_power, fraction),
            mix(from.scattering_power, to.scattering_power, fraction)};
}

/// Scattering in air is part of the machine's phase space.
BT_HOST_DEVICE constexpr Material free_air() {
    return {air_stopping_power, 0};
}

/// The eight voxels around a point.
struct VoxelCell {
    int corner;
    Point fractions;
    float inside;  ///< the share of the sample that lies within the image
};

/// A Patient's voxels in host or device memory. It has at least two along each axis.
struct PatientView {
    /// May hold just a box of the image. Voxel (i, j, k) is at `origin` + i + j `row` + k `slice`.
    const std::int16_t* codes;
    int origin;
    int row;
    int slice;
    MaterialTable table;
    int size[3];
    /// A voxel's size over that of a sample, and at least 1.
    float sharpness[3];

    /// The mean material in a small box around a point in index coordinates, which may be any floats. Voxels
    /// are uniform boxes with air around them, so this is trilinear interpolation with steeper ramps.
    BT_HOST_DEVICE Material sample(Point index) const { return blend(locate(index)); }

    BT_HOST_DEVICE VoxelCell locate(Point index) const {
        const Bracket x = straddle(index.x, 0);
        const Bracket y = straddle(index.y, 1);
        const Bracket z = straddle(index.z, 2);
        return {origin + x.lower + y.lower * row + z.lower * slice,
                {x.fraction, y.fraction, z.fraction},
                coverage(index.x, 0) * coverage(index.y, 1) * coverage(index.z, 2)};
    }

    BT_HOST_DEVICE Material blend(const VoxelCell& cell) const {
        if (cell.inside == 0) return free_air();
        const auto along_x = [&](const std::int16_t* voxel) {
            return mix(table[voxel[0]], table[voxel[1]], cell.fractions.x);
        };
        const auto in_slice = [&](const std::int16_t* voxel) {
            return mix(along_x(voxel), along_x(voxel + row), cell.fractions.y);
        };
        // Slices are mostly thicker than a sample, which then often lies within one.
        const float upper = cell.fractions.z;
        Material tissue = in_slice(codes + cell.corner + (upper == 1 ? slice : 0));
        if (upper > 0 && upper < 1) tissue = mix(tissue, in_slice(codes + cell.corner + slice), upper);
        return mix(free_air(), tissue, cell.inside);
    }

    /// The share of a sample that lies within the image along one axis; 0 for NaN.
    BT_HOST_DEVICE float coverage(float index, int axis) const {
        const float half = 0.5f * static_cast<float>(size[axis]);
        return clamped((half - fabsf(index + 0.5f - half)) * sharpness[axis] + 0.5f, 0, 1);
    }

    BT_HOST_DEVICE Bracket straddle(float index, int axis) const {
        const Bracket linear = bracket(index, size[axis]);
        return {linear.lower, clamped((linear.fraction - 0.5f) * sharpness[axis] + 0.5f, 0, 1)};
    }
};

}  // namespace braggtrace

#pragma once

#include "core/physics/sampler.hpp"

namespace braggtrace {

/// Fluence is summed on every eighth plane, called a node, and interpolated over the interval to the next.
inline constexpr int planes_per_interval = 8;

/// Rays that diverge from the two scanning magnets, cut by evenly spaced planes. Its frame is IEC GANTRY
/// with z reversed, so that z is the distance downstream of the isocentre. Arrays over a fan run through x,
/// then y, then the planes.
struct FanGeometry {
    int width;
    int height;
    int intervals;
    float left;          ///< x of the first ray on the isocentre plane, mm
    float front;         ///< its y, mm
    float pitch;         ///< between rays on the isocentre plane, mm
    float start;         ///< z of the first plane, mm
    float step;          ///< between planes, mm
    float divergence_x;  ///< 1 over the source distance, 1/mm
    float divergence_y;

    BT_HOST_DEVICE int rays() const { return width * height; }
    /// The planes that get dose. Tracing goes one further, to the last node.
    BT_HOST_DEVICE int planes() const { return intervals * planes_per_interval; }
    BT_HOST_DEVICE int nodes() const { return intervals + 1; }

    BT_HOST_DEVICE float ray_x(int column) const { return left + static_cast<float>(column) * pitch; }
    BT_HOST_DEVICE float ray_y(int row) const { return front + static_cast<float>(row) * pitch; }
    BT_HOST_DEVICE float plane_z(int plane) const { return start + static_cast<float>(plane) * step; }
    BT_HOST_DEVICE float scale_x(float z) const { return 1 + z * divergence_x; }
    BT_HOST_DEVICE float scale_y(float z) const { return 1 + z * divergence_y; }
    BT_HOST_DEVICE float cell_area(float z) const { return square(pitch) * scale_x(z) * scale_y(z); }

    BT_HOST_DEVICE Point position(int column, int row, float z) const {
        return {ray_x(column) * scale_x(z), ray_y(row) * scale_y(z), z};
    }

    /// A ray's path per mm of z.
    BT_HOST_DEVICE float obliquity(int column, int row) const {
        return 1 + 0.5f * (square(ray_x(column) * divergence_x) + square(ray_y(row) * divergence_y));
    }
};

}  // namespace braggtrace

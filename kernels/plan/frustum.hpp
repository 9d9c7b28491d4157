#pragma once

#include <Eigen/Geometry>
#include <algorithm>
#include <limits>

#include "core/volume.hpp"

namespace braggtrace {

/// A stretch of a line's parameter, which inequalities narrow down.
struct Stretch {
    double from = -std::numeric_limits<double>::infinity();
    double to = std::numeric_limits<double>::infinity();

    /// Keeps the part where `value + slope × parameter` is not negative.
    void keep(double value, double slope) {
        if (slope > 0) from = std::max(from, -value / slope);
        if (slope < 0) to = std::min(to, -value / slope);
        if (slope == 0 && value < 0) to = -std::numeric_limits<double>::infinity();
    }
    bool is_empty() const { return !(from < to); }
};

/// The space that the rays through a rectangle on the isocentre plane fill, in a fan's frame.
struct Frustum {
    Eigen::AlignedBox2d rectangle;
    Eigen::Vector2d divergence;  ///< 1 over the source distances

    Eigen::Vector3d on_edge(int corner, double z) const;
    /// The part of the line `origin + parameter × direction` that lies inside.
    Stretch clip(const Eigen::Vector3d& origin, const Eigen::Vector3d& direction, Stretch stretch) const;
    /// The range of z over which it meets a grid's box.
    Stretch depths_within(const Grid& grid, const Eigen::Affine3d& fan_from_patient) const;
};

/// The box of a grid as seen from the sources: its shadow on the isocentre plane, and its range of z.
struct Silhouette {
    Eigen::AlignedBox2d rectangle;
    Stretch depths;

    /// Nothing upstream of `exit_z` counts.
    Silhouette(const Grid& grid, const Eigen::Affine3d& fan_from_patient, const Eigen::Vector2d& divergence,
               double exit_z);
};

}  // namespace braggtrace

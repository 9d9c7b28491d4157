#pragma once

#include <span>
#include <vector>

#include "core/volume.hpp"

// Where a dose lies, so that figures and rays can be aimed at it.

namespace braggtrace {

/// The centres of the voxels above a share of the maximum, in patient coordinates.
std::vector<Eigen::Vector3d> points_above(const Volume<float>& dose, double share);

/// The box around points, in the coordinates that `frame` turns them into.
Eigen::AlignedBox3d box_around(std::span<const Eigen::Vector3d> points,
                               const Eigen::Matrix3d& frame = Eigen::Matrix3d::Identity());

/// The voxel of the high-dose region that lies nearest to its middle, or the grid's centre if there is no
/// dose.
Eigen::Vector3d high_dose_centre(const Volume<float>& dose);

/// The middle one of the points in the 2 cm cube that holds most of them. There must be some.
Eigen::Vector3d densest_point(std::span<const Eigen::Vector3d> points);

}  // namespace braggtrace

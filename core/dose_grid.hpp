#pragma once

#include <string_view>

#include "core/volume.hpp"

namespace braggtrace {

inline constexpr double default_dose_spacing = 2;  ///< mm

/// The limit on any CT or dose: 512 × 512 × 2048.
inline constexpr double max_voxels = 1 << 29;
/// No image or contour lies further from the origin, mm.
inline constexpr double max_coordinate = 100'000;

/// Refuses a size that is empty or past `max_voxels`. `what` starts the message.
void check_voxel_count(const Eigen::Vector3d& size, std::string_view what);

/// Cubic voxels along the patient axes, centred on the CT's box and covering it. Refuses a spacing that is
/// not positive, or so fine that the grid would pass `max_voxels`.
Grid covering_grid(const Grid& ct, double spacing = default_dose_spacing);

/// Whether the axes are at right angles. Those of a tilted CT are not.
bool is_orthogonal(const Grid& grid);

}  // namespace braggtrace

#pragma once

#include "core/volume.hpp"

namespace braggtrace {

inline constexpr double default_dose_spacing = 2;  ///< mm

/// The limit on any CT or dose: 512 × 512 × 4096.
inline constexpr double max_voxels = 1 << 30;

/// Cubic voxels along the patient axes, centred on the CT's box and covering it. Refuses a spacing that is
/// not positive, or so fine that the grid would pass `max_voxels`.
Grid covering_grid(const Grid& ct, double spacing = default_dose_spacing);

/// Whether the axes are at right angles. Those of a tilted CT are not.
bool is_orthogonal(const Grid& grid);

}  // namespace braggtrace

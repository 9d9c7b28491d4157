#pragma once

// The part of the CT that a back end needs. Boxes are of voxel indices, and inclusive.

#include "kernels/plan/schedule.hpp"

namespace braggtrace {

Eigen::AlignedBox3i whole_box(const Grid& ct);

/// The voxels that a schedule's rays can sample.
Eigen::AlignedBox3i sampled_box(const Schedule& schedule, const Grid& ct);

/// `codes` holds the voxels of `box`, with no gaps.
PatientView view_of(const Patient& patient, const Eigen::AlignedBox3i& box, const std::int16_t* codes);

/// The whole patient, in host memory.
PatientView view_of(const Patient& patient);

}  // namespace braggtrace

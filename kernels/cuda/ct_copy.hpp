#pragma once

#include <cuda_runtime_api.h>

#include "kernels/plan/schedule.hpp"

namespace braggtrace::cuda {

/// The voxels of the CT that a schedule's rays can sample, as an inclusive box of indices.
Eigen::AlignedBox3i sampled_box(const Schedule& schedule, const Grid& ct);

/// Enqueues the copy of at least that box. `on_device` has room for the whole CT.
void copy_box_to_device(const Volume<std::int16_t>& ct, const Eigen::AlignedBox3i& box,
                        std::int16_t* on_device, cudaStream_t stream);

}  // namespace braggtrace::cuda

#pragma once

#include <cuda_runtime_api.h>

#include "kernels/plan/ct_box.hpp"

namespace braggtrace::cuda {

/// Enqueues the copy of a box that holds at least `needed`, and returns that box. It arrives with no gaps,
/// since initcheck cannot follow a copy into the middle of a larger volume. `on_device` has room for the
/// whole CT.
Eigen::AlignedBox3i copy_ct_to_device(const Volume<std::int16_t>& ct, const Eigen::AlignedBox3i& needed,
                                      std::int16_t* on_device, cudaStream_t stream);

}  // namespace braggtrace::cuda

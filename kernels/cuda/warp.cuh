#pragma once

#include "kernels/cuda/launches.hpp"

namespace braggtrace::cuda {

/// Combines the values of a whole warp, always in the same order, and gives every lane the result.
template <class Combine>
__device__ float across_warp(float value, Combine combine) {
    for (int distance = warp_size / 2; distance > 0; distance /= 2)
        value = combine(value, __shfl_xor_sync(whole_warp, value, distance));
    return value;
}

__device__ inline float warp_sum(float value) {
    return across_warp(value, [](float a, float b) { return a + b; });
}

__device__ inline float warp_min(float value) {
    return across_warp(value, [](float a, float b) { return fminf(a, b); });
}

__device__ inline float warp_max(float value) {
    return across_warp(value, [](float a, float b) { return fmaxf(a, b); });
}

}  // namespace braggtrace::cuda

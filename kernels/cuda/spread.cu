#include "kernels/cuda/warp.cuh"
#include "kernels/stages/spread.hpp"

namespace braggtrace::cuda {
namespace {

constexpr int spread_warps = 4;

/// One block for each source and node.
__global__ void kernelSpread(const __grid_constant__ JobView job, const __grid_constant__ DeviceFan on) {
    __shared__ SpreadSums of_warps[spread_warps];
    const int node = blockIdx.y;
    const Source& source = job.sources[on.fan.first_source + blockIdx.x];
    SpreadSums sums{};
#pragma unroll 2
    for (int spot = threadIdx.y * warp_size + threadIdx.x; spot < source.spots;
         spot += spread_warps * warp_size)
        sums = sums + SpreadSums::of(on.fan, on.trace, source, node, job.spots[source.first_spot + spot]);
    sums = {warp_sum(sums.weight), warp_sum(sums.variance), warp_sum(sums.lever),
            warp_sum(sums.moment_slope_times_depth_slope), warp_sum(sums.depth_slope_squared)};
    if (threadIdx.x == 0) of_warps[threadIdx.y] = sums;
    __syncthreads();
    if (threadIdx.x != 0 || threadIdx.y != 0) return;
    for (int warp = 1; warp < spread_warps; ++warp) sums = sums + of_warps[warp];
    const int entry = blockIdx.x * on.fan.geometry.nodes() + node;
    const float spread = sums.spread(on.fan);
    on.spreads[entry] = spread;
    on.optics[entry] = NodeOptics(job, on.fan, source, node, spread);
}

}  // namespace

void launch_spread(const JobView& job, const DeviceFan& fan, cudaStream_t stream) {
    kernelSpread<<<dim3(fan.fan.sources, fan.fan.geometry.nodes()), dim3(warp_size, spread_warps), 0,
                   stream>>>(job, fan);
}

}  // namespace braggtrace::cuda

// What the fluence needs to know of each node, whatever the source.

#include "kernels/cuda/warp.cuh"

namespace braggtrace::cuda {
namespace {

static_assert(fluence_tile == warp_size, "a warp takes a row, and then a lane takes a row's result");

/// One block for each tile and node.
__global__ void __launch_bounds__(fluence_tile* fluence_tile)
    kernelNodes(const __grid_constant__ DeviceFan on) {
    __shared__ float least_of_rows[fluence_tile];
    const Fan& fan = on.fan;
    const int column = blockIdx.x * fluence_tile + threadIdx.x;
    const int row = blockIdx.y * fluence_tile + threadIdx.y;
    const int node = blockIdx.z;
    float depth = INFINITY;
    if (column < fan.geometry.width && row < fan.geometry.height) {
        const int ray = row * fan.geometry.width + column;
        depth = on.trace.depth[fan.cell(ray, node * planes_per_interval)];
        if (fan.kind == FanKind::core)
            on.moment_slopes[fan.cell(ray, node)] =
                slope_across(fan.geometry, on.trace.mass_moments(fan, node), column, row);
    }
    depth = warp_min(depth);
    if (threadIdx.x == 0) least_of_rows[threadIdx.y] = depth;
    __syncthreads();
    depth = warp_min(least_of_rows[threadIdx.x]);
    if (threadIdx.x == 0 && threadIdx.y == 0)
        on.least_depths[(node * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x] = depth;
}

}  // namespace

void launch_nodes(const DeviceFan& fan, cudaStream_t stream) {
    const FanGeometry& geometry = fan.fan.geometry;
    const dim3 blocks(blocks_for(geometry.width, fluence_tile), blocks_for(geometry.height, fluence_tile),
                      geometry.nodes());
    kernelNodes<<<blocks, dim3(fluence_tile, fluence_tile), 0, stream>>>(fan);
}

}  // namespace braggtrace::cuda

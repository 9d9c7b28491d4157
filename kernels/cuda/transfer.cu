#include "kernels/cuda/launches.hpp"
#include "kernels/stages/transfer.hpp"

namespace braggtrace::cuda {
namespace {

// A warp covers a patch of voxels, so that it reads few lines of a fan from any direction.
constexpr dim3 transfer_block(16, 4, 4);

/// One thread for each voxel, which adds up the fans in their order.
template <bool with_let>
__global__ void kernelTransfer(const __grid_constant__ FanGroup group,
                               const __grid_constant__ GridUpdate grid) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    const int j = blockIdx.y * blockDim.y + threadIdx.y;
    const int k = blockIdx.z * blockDim.z + threadIdx.z;
    if (i >= grid.size[0] || j >= grid.size[1] || k >= grid.size[2]) return;
    const std::size_t voxel = (static_cast<std::size_t>(k) * grid.size[1] + j) * grid.size[0] + i;

    constexpr int quantities = with_let ? 2 : 1;
    float sums[max_quantities] = {grid.is_first ? 0 : grid.dose[voxel],
                                  grid.is_first || !with_let ? 0 : grid.let[voxel]};
    for (int index = 0; index < group.count; ++index) {
        const DeviceFan& on = group.fans[index];
        const Point place = locate_voxel(on.fan, i, j, k);
        if (!is_in_window(on.fan, place)) continue;
        for (int q = 0; q < quantities; ++q)
            sums[q] += on.fan.kind == FanKind::core
                           ? interpolate_fan<FanKind::core>(on.fan, on.doses[q], place)
                           : interpolate_fan<FanKind::halo>(on.fan, on.doses[q], place);
    }
    grid.dose[voxel] = sums[0];
    if (with_let) grid.let[voxel] = grid.is_last ? mean_let(sums[0], sums[1]) : sums[1];
}

constexpr int envelope_threads = 256;

__global__ void kernelEnvelope(const float* dose, std::size_t voxels, bool is_first, float* lowest,
                               float* highest) {
    const std::size_t voxel = static_cast<std::size_t>(blockIdx.x) * envelope_threads + threadIdx.x;
    if (voxel < voxels) widen_envelope(dose[voxel], is_first, lowest[voxel], highest[voxel]);
}

}  // namespace

void launch_transfer(const FanGroup& group, const GridUpdate& grid, cudaStream_t stream) {
    const dim3 blocks(blocks_for(grid.size[0], transfer_block.x), blocks_for(grid.size[1], transfer_block.y),
                      blocks_for(grid.size[2], transfer_block.z));
    const auto kernel = grid.let != nullptr ? kernelTransfer<true> : kernelTransfer<false>;
    kernel<<<blocks, transfer_block, 0, stream>>>(group, grid);
}

void launch_envelope(const float* dose, std::size_t voxels, bool is_first, float* lowest, float* highest,
                     cudaStream_t stream) {
    kernelEnvelope<<<blocks_for(voxels, envelope_threads), envelope_threads, 0, stream>>>(
        dose, voxels, is_first, lowest, highest);
}

}  // namespace braggtrace::cuda

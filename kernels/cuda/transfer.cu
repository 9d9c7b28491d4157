#include "kernels/cuda/launches.hpp"
#include "kernels/stages/transfer.hpp"

namespace braggtrace::cuda {
namespace {

// A warp covers a patch of voxels, so that it reads few lines of a fan from any direction.
constexpr dim3 transfer_block(16, 4, 2);
constexpr int slices_per_thread = 4;

template <FanKind kind, int quantities>
__device__ void add_fan(const DeviceFan& on, int i, int j, int first_slice,
                        float (&sums)[slices_per_thread][quantities]) {
    // A copy in registers: the group is indexed at run time, which makes each use of it a load.
    const Fan fan = on.fan;
    const float* doses[max_quantities] = {on.doses[0], on.doses[1]};
    const auto end = static_cast<float>(*on.last_plane + FanStencil<kind>::planes / 2);
    Point places[slices_per_thread];
    bool is_reached[slices_per_thread];
    bool any_reached = false;
    for (int k = 0; k < slices_per_thread; ++k) {
        places[k] = fan.window_from_grid(i, j, first_slice + k);
        is_reached[k] = is_in_window(fan, places[k]) && places[k].z < end;
        any_reached |= is_reached[k];
    }
    if (!any_reached) return;
#pragma unroll
    for (int k = 0; k < slices_per_thread; ++k) {
        const FanStencil<kind> stencil(fan, places[k]);
        for (int q = 0; q < quantities; ++q) {
            const float dose = stencil.interpolate(stencil.fractions, [&](int plane, int side) {
                const float* ray =
                    doses[q] + static_cast<unsigned>(stencil.corners[plane] + side * fan.window.width);
                return FloatPair{__ldg(ray), __ldg(ray + 1)};
            });
            if (is_reached[k]) sums[k][q] += dose;
        }
    }
}

/// One thread for a few voxels, to which it adds the fans in their order.
template <int quantities>
__global__ void kernelTransfer(const __grid_constant__ FanGroup group,
                               const __grid_constant__ DeviceGrid grid) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    const int j = blockIdx.y * blockDim.y + threadIdx.y;
    const int first_slice = (blockIdx.z * blockDim.z + threadIdx.z) * slices_per_thread;
    if (i >= grid.size[0] || j >= grid.size[1]) return;

    float sums[slices_per_thread][quantities] = {};
    for (int index = 0; index < group.count; ++index) {
        const DeviceFan& on = group.fans[index];
        if (on.fan.kind == FanKind::core) {
            add_fan<FanKind::core>(on, i, j, first_slice, sums);
        } else {
            add_fan<FanKind::halo>(on, i, j, first_slice, sums);
        }
    }
#pragma unroll
    for (int k = 0; k < slices_per_thread; ++k) {
        if (first_slice + k >= grid.size[2]) break;
        const int voxel = ((first_slice + k) * grid.size[1] + j) * grid.size[0] + i;
        const float dose = sums[k][0] + (group.is_first ? 0 : grid.dose[voxel]);
        grid.dose[voxel] = dose;
        if constexpr (quantities == 2) {
            const float weighted = sums[k][1] + (group.is_first ? 0 : grid.let[voxel]);
            grid.let[voxel] = group.is_last ? mean_let(dose, weighted) : weighted;
        }
    }
}

}  // namespace

void launch_transfer(const FanGroup& group, const DeviceGrid& grid, cudaStream_t stream) {
    const dim3 blocks(blocks_for(grid.size[0], transfer_block.x), blocks_for(grid.size[1], transfer_block.y),
                      blocks_for(grid.size[2], transfer_block.z * slices_per_thread));
    const auto kernel = grid.let != nullptr ? kernelTransfer<2> : kernelTransfer<1>;
    kernel<<<blocks, transfer_block, 0, stream>>>(group, grid);
}

}  // namespace braggtrace::cuda

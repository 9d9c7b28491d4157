#include "kernels/cuda/launches.hpp"
#include "kernels/stages/fluence.hpp"

namespace braggtrace::cuda {
namespace {

// A spot's fluence is the outer product of two profiles, so a tile of fluence is a small matrix product.
// Each warp of a block takes its share of the spots over the whole tile, a patch of rays to each lane.
constexpr int tile = fluence_tile;
constexpr int fluence_warps = 4;
constexpr int patch_width = 4;
constexpr int patch_height = 8;
constexpr int patches_across = tile / patch_width;
static_assert(patches_across * (tile / patch_height) == warp_size);
static_assert(tile == warp_size && tile % fluence_warps == 0);

struct alignas(16) WarpMemory {
    /// Of the spots at hand that reach the tile. In the end it holds the warp's sums, by row and column.
    float along_x[warp_size][tile];
    float along_y[warp_size][tile];
    float4 spots[warp_size];
};

/// One block for each tile, source and node.
__global__ void __launch_bounds__(fluence_warps* warp_size)
    kernelFluence(const __grid_constant__ JobView job, const __grid_constant__ DeviceFan on,
                  int tiles_across) {
    __shared__ WarpMemory memories[fluence_warps];
    const Fan& fan = on.fan;
    const FanGeometry& geometry = fan.geometry;
    const int node = blockIdx.z;
    const Source& source = job.sources[fan.first_source + blockIdx.y];
    // Only the intervals on either side read this node, and only on rays where the source is alive at their
    // start.
    if (!(on.least_depths[max(node - 1, 0) * gridDim.x + blockIdx.x] < source.reach)) return;

    const int lane = threadIdx.x;
    const int warp = threadIdx.y;
    const int left = blockIdx.x % tiles_across * tile;
    const int top = blockIdx.x / tiles_across * tile;
    const int right = min(left + tile, geometry.width) - 1;
    const int bottom = min(top + tile, geometry.height) - 1;
    const int column = left + lane;
    const NodeOptics optics = on.optics[blockIdx.y * geometry.nodes() + node];
    WarpMemory& memory = memories[warp];
    const int patch_left = lane % patches_across * patch_width;
    const int patch_top = lane / patches_across * patch_height;
    float sums[patch_height][patch_width] = {};
    bool is_lit = false;
    for (int first = warp * warp_size; first < source.spots; first += fluence_warps * warp_size) {
        const Spot spot = job.spots[source.first_spot + min(first + lane, source.spots - 1)];
        const bool reaches = first + lane < source.spots &&
                             optics.x.touches(spot.x, geometry.ray_x(left), geometry.ray_x(right)) &&
                             optics.y.touches(spot.y, geometry.ray_y(top), geometry.ray_y(bottom));
        const unsigned reaching = __ballot_sync(whole_warp, reaches);
        const int count = __popc(reaching);
        is_lit |= reaches;
        if (reaches) memory.spots[__popc(reaching & ((1u << lane) - 1))] = {spot.x, spot.y, spot.protons, 0};
        __syncwarp();
        for (int i = 0; i < count; ++i) {
            const float4 near = memory.spots[i];
            memory.along_x[i][lane] = optics.x(geometry.ray_x(column) - near.x);
            memory.along_y[i][lane] = optics.y(geometry.ray_y(top + lane) - near.y) * near.z;
        }
        __syncwarp();
        for (int i = 0; i < count; ++i)
            for (int y = 0; y < patch_height; ++y)
                for (int x = 0; x < patch_width; ++x)
                    sums[y][x] += memory.along_y[i][patch_top + y] * memory.along_x[i][patch_left + x];
    }
    float2* fluence =
        on.fluence + (static_cast<std::size_t>(node) * fan.sources + blockIdx.y) * geometry.rays();
    if (!__syncthreads_or(is_lit)) {
        for (int row = top + warp; row <= bottom && column <= right; row += fluence_warps)
            fluence[row * geometry.width + column] = {};
        return;
    }
    for (int y = 0; y < patch_height; ++y)
        for (int x = 0; x < patch_width; ++x) memory.along_x[patch_top + y][patch_left + x] = sums[y][x];
    __syncthreads();

    auto& totals = memories[0].along_y;
    for (int y = warp; y < tile; y += fluence_warps) {
        float total = 0;
        for (const WarpMemory& other : memories) total += other.along_x[y][lane];
        totals[y][lane] = total;
    }
    __syncthreads();

    const Slope* moment_slopes = on.moment_slopes + fan.cell(0, node);
    for (int row = top + warp; row <= bottom && column <= right; row += fluence_warps) {
        const int y = row - top;
        const int ray = row * geometry.width + column;
        float detour = 0;
        if (fan.kind == FanKind::core) {
            const Neighbours around{totals[y][max(lane - 1, 0)],       totals[y][min(lane + 1, right - left)],
                                    totals[max(y - 1, 0)][lane],       totals[min(y + 1, bottom - top)][lane],
                                    column == left || column == right, row == top || row == bottom};
            detour = optics.detour_among(around, moment_slopes[ray], geometry.pitch);
        }
        fluence[ray] = {optics.open_fluence(fan, column, row, totals[y][lane]) *
                            optics.transmission(job, fan, column, row),
                        detour};
    }
}

}  // namespace

void launch_fluence(const JobView& job, const DeviceFan& fan, cudaStream_t stream) {
    const FanGeometry& geometry = fan.fan.geometry;
    const int tiles_across = blocks_for(geometry.width, tile);
    const dim3 blocks(fluence_tiles(geometry), fan.fan.sources, geometry.nodes());
    kernelFluence<<<blocks, dim3(warp_size, fluence_warps), 0, stream>>>(job, fan, tiles_across);
}

}  // namespace braggtrace::cuda

#pragma once

// The kernels, as the host sees them. Each function only enqueues; its caller checks the launch.

#include <cuda_runtime_api.h>

#include "kernels/stages/fluence.hpp"

namespace braggtrace::cuda {

inline constexpr int warp_size = 32;
inline constexpr unsigned whole_warp = 0xffffffff;

constexpr unsigned blocks_for(std::size_t items, int per_block) {
    return static_cast<unsigned>((items + per_block - 1) / per_block);
}

constexpr unsigned fluence_tiles(const FanGeometry& fan) {
    return blocks_for(fan.width, fluence_tile) * blocks_for(fan.height, fluence_tile);
}

/// A fan and its device memory.
struct DeviceFan {
    Fan fan;
    TraceArrays trace;
    float* least_depths;   ///< by tile, then node
    Slope* moment_slopes;  ///< by ray, then node; on a core fan only
    float* spreads;        ///< by node, then source
    NodeOptics* optics;    ///< likewise
    /// Fluence and detour by ray, then source, then node. Written only where the source is still alive.
    float2* fluence;
    float* deposits;
    /// For each quantity and plane, the bits of the widest variance that has any dose; negative if none has.
    int* widest;
    int* last_plane;               ///< that has any dose
    float* doses[max_quantities];  ///< on the window
};

/// The fans that are in flight together, each on its own stream.
struct FanGroup {
    static constexpr int capacity = 8;
    DeviceFan fans[capacity];
    int count;
    bool is_first;  ///< The first group overwrites the dose grid, and the others add to it.
    bool is_last;   ///< The last turns dose times LET into LET.
};

struct DeviceGrid {
    int size[3];
    float* dose;
    float* let;  ///< may be null
};

void launch_tabulate(const WaterView& water, const DepthDoseRecipe* recipes, int layers, Quantity quantity,
                     const DepthTables& tables, cudaStream_t stream);
void launch_sample(const JobView& job, const DeviceFan& fan, cudaStream_t stream);
void launch_trace(const DeviceFan& fan, cudaStream_t stream);
void launch_nodes(const DeviceFan& fan, cudaStream_t stream);
void launch_spread(const JobView& job, const DeviceFan& fan, cudaStream_t stream);
void launch_fluence(const JobView& job, const DeviceFan& fan, cudaStream_t stream);
void launch_deposit(const JobView& job, const DeviceFan& fan, const DepthTables& tables, Quantity quantity,
                    cudaStream_t stream);
void launch_superposition(const Ladder* ladder, const DeviceFan& fan, Quantity quantity, cudaStream_t stream);
void launch_transfer(const FanGroup& group, const DeviceGrid& grid, cudaStream_t stream);
void launch_envelope(const float* dose, std::size_t voxels, bool is_first, float* lowest, float* highest,
                     cudaStream_t stream);

/// Loads one kernel, to learn whether this build has code for the current card.
cudaError_t probe_kernel_image();

}  // namespace braggtrace::cuda

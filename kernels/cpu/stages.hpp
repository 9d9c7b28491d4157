#pragma once

// The CPU's share of each stage: loops around the shared physics, each for one task of a thread.

#include <span>

#include "kernels/stages/trace.hpp"
#include "kernels/stages/views.hpp"

/// Compiles a function, with all that it calls, for AVX-512, AVX2 and plain x86-64; the loader picks one.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__)
#define BT_VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default"), flatten))
#else
#define BT_VECTORISED
#endif

namespace braggtrace::cpu {

/// The side of the tiles of rays that a thread takes through all planes; they stay in its cache.
inline constexpr int tile = 32;

/// The memory of one quantity on the fan at hand.
struct Channel {
    DepthTables tables;
    float* deposits;
    float* grid_dose;
};

void tabulate_layer(const DepthDoseRecipe& recipe, int layer, Quantity quantity, const DepthTables& tables);

/// Takes a row of rays through an interval. Returns whether any of them was still unspent at its start.
bool trace_row(const PatientView& patient, const Fan& fan, int row, int interval, RayTracer* tracers, const TraceArrays& trace);

/// Fills a source's spread on each node.
void spread_source(const JobView& job, const Fan& fan, const TraceArrays& trace, int source, float* spreads);

/// The fluence of a source on a tile of a node.
struct FluenceTile {
    alignas(64) float rows[tile][tile];
    /// The rows outside these are zero.
    int first_row;
    int end_row;
};
void sum_fluence(const JobView& job, const Fan& fan, const Source& source, int node, float spread, int left, int top, FluenceTile& fluence);

/// Takes the tile with this corner through all planes. `spreads` runs through nodes, then sources.
void deposit_tile(const JobView& job, const Fan& fan, const TraceArrays& trace, const float* spreads, int left, int top,
                  std::span<const Channel> channels);

void superpose_plane(const Ladder& ladder, const Fan& fan, int plane, const float* deposits, float* fan_dose);

/// Adds a fan's dose to a slice of a grid with `columns` × `rows` voxels in each.
void transfer_slice(const Fan& fan, const float* fan_dose, int columns, int rows, int slice, float* grid_dose);

}  // namespace braggtrace::cpu

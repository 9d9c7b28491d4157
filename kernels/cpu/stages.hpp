#pragma once

// The CPU's share of each stage: loops around the shared physics, each for one task of a thread.

#include <span>

#include "kernels/stages/fluence.hpp"
#include "kernels/stages/trace.hpp"
#include "kernels/stages/views.hpp"

/// Compiles a function, with all that it calls, for AVX-512, AVX2 and plain x86-64; the loader picks one.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__)
#define BT_VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default"), flatten))
#else
#define BT_VECTORISED
#endif

namespace braggtrace::cpu {

/// Floats in the widest vector.
inline constexpr int vector_lanes = 16;

constexpr int round_up(int count, int unit) {
    return (count + unit - 1) / unit * unit;
}

/// The side of the tiles of rays that a thread takes through many planes; they stay in its cache.
inline constexpr int tile = fluence_tile;

/// The memory of one quantity on the fan at hand.
struct Channel {
    DepthTables tables;
    float* deposits;
    float* fan_dose;  ///< on the window
    float* grid_dose;
};

void tabulate_layer(const DepthDoseRecipe& recipe, int layer, Quantity quantity, const DepthTables& tables);

/// Takes a row of rays through an interval. Returns whether any of them was still unspent at its start.
bool trace_row(PatientView patient, Fan fan, int row, int interval, RayTracer* tracers, TraceArrays trace);

/// Fills a source's spread on each node that will be read. `least_depths` has each node's.
void spread_source(const JobView& job, const Fan& fan, const TraceArrays& trace,
                   std::span<const float> least_depths, int source, float* spreads);

/// A tile of a node.
struct NodeTile {
    int node;
    int left;
    int top;
    int columns;
    int rows;
    /// The slope of the mass moment.
    alignas(64) float slopes_x[tile][tile];
    alignas(64) float slopes_y[tile][tile];
};

/// Moves a tile on to a node.
void visit_node(const Fan& fan, const TraceArrays& trace, int node, NodeTile& at);

/// The fluence of a source on a tile of a node, and on a core fan its detour.
struct FluenceTile {
    struct Row {
        alignas(64) float fluence[tile];
        alignas(64) float detour[tile];
    };
    /// The rows outside these are zero, and have not been written.
    int first_row;
    int end_row;
    Row rows[tile];

    bool has(int row) const { return row >= first_row && row < end_row; }
    const Row& operator[](int row) const {
        static constexpr Row dark{};
        return has(row) ? rows[row] : dark;
    }
};

void sum_fluence(const JobView& job, const Fan& fan, const Source& source, float spread, const NodeTile& at,
                 FluenceTile& result);

/// A tile of rays, over some intervals.
struct TileSpan {
    int left;
    int top;
    int first_interval;
    int end_interval;
};

/// Sums the fluence and the deposits. `spreads` runs through nodes, then sources.
void deposit_tile(const JobView& job, const Fan& fan, const TraceArrays& trace, const float* spreads,
                  TileSpan span, std::span<const Channel> channels);

void superpose_plane(const Ladder& ladder, const Fan& fan, int plane, const float* deposits, float* fan_dose);

/// Adds a fan's dose to a slice of a grid with `columns` × `rows` voxels in each.
void transfer_slice(const Fan& fan, int columns, int rows, int slice, std::span<const Channel> channels);

}  // namespace braggtrace::cpu

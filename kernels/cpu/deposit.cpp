#include "kernels/stages/deposit.hpp"

#include <algorithm>
#include <limits>
#include <vector>

#include "kernels/cpu/stages.hpp"

namespace braggtrace::cpu {
namespace {

/// A tile of rays between two nodes.
struct TileInterval {
    const JobView& job;
    const Fan& fan;
    const TraceArrays& trace;
    const float* spreads;
    int left;
    int top;
    int columns;
    int interval = 0;
    /// Of the sources that are still alive somewhere in the tile.
    std::span<const FluenceTile> upstream{};
    std::span<const FluenceTile> downstream{};

    const Source& source(std::size_t index) const { return job.sources[fan.first_source + index]; }
    float spread(std::size_t index, int node) const { return spreads[index * fan.geometry.nodes() + node]; }
    std::size_t first_cell(int row, int plane) const {
        return fan.cell((top + row) * fan.geometry.width + left, plane);
    }

    float least_depth(int row, int plane) const {
        const float* depths = trace.depth + first_cell(row, plane);
        float least = std::numeric_limits<float>::max();
#pragma omp simd reduction(min : least)
        for (int i = 0; i < columns; ++i) least = at_most(depths[i], least);
        return least;
    }
};

template <int lanes>
void deposit_core_row(const TileInterval& at, int row, int plane, const Channel& channel) {
    const std::size_t first = at.first_cell(row, plane);
    const float least = at.least_depth(row, plane);
    const float fraction = node_fraction(plane % planes_per_interval);
    alignas(64) float depth[lanes] = {};
    alignas(64) float lever_depth[lanes] = {};
    std::copy_n(at.trace.depth + first, at.columns, depth);
    std::copy_n(at.trace.lever_depth + first, at.columns, lever_depth);

    alignas(64) float dose[lanes] = {};
    alignas(64) float scattering[lanes] = {};
    alignas(64) float spread[lanes] = {};
    for (std::size_t index = 0; index < at.upstream.size() && at.source(index).reach > least; ++index) {
        if (!at.upstream[index].has(row) && !at.downstream[index].has(row)) continue;
        const Source source = at.source(index);
        const float* table = channel.tables.core + source.layer * depth_bins;
        const FluenceTile::Row& upstream = at.upstream[index][row];
        const FluenceTile::Row& downstream = at.downstream[index][row];
        const float spread_here =
            mix(at.spread(index, at.interval), at.spread(index, at.interval + 1), fraction);
#pragma omp simd
        for (int i = 0; i < lanes; ++i) {
            const float fluence = mix(upstream.fluence[i], downstream.fluence[i], fraction);
            const float detour = mix(upstream.detour[i], downstream.detour[i], fraction);
            const auto [a, b, c] =
                CoreSums::of(source, table, depth[i], lever_depth[i], fluence, detour, spread_here);
            dose[i] += a;
            scattering[i] += b;
            spread[i] += c;
        }
    }

    const float cell_area = at.fan.geometry.cell_area(at.fan.geometry.plane_z(plane));
    const float* lever = at.trace.lever + first;
    float* doses = channel.deposits + first;
    float* variances = doses + at.fan.cells();
#pragma omp simd
    for (int i = 0; i < at.columns; ++i) {
        const auto [ray_dose, variance] =
            CoreSums{dose[i], scattering[i], spread[i]}.deposit(lever[i], cell_area);
        doses[i] = ray_dose;
        variances[i] = variance;
    }
}

void deposit_halo_row(const TileInterval& at, int row, int plane, const Channel& channel) {
    const float z = at.fan.geometry.plane_z(plane);
    const float fraction = node_fraction(plane % planes_per_interval);
    for (int i = 0; i < at.columns; ++i) {
        const std::size_t cell = at.first_cell(row, plane) + i;
        const RayPoint point = at.trace[cell];
        HaloSums sums;
        for (std::size_t index = 0; index < at.upstream.size() && at.source(index).reach > point.depth;
             ++index) {
            const float fluence =
                mix(at.upstream[index][row].fluence[i], at.downstream[index][row].fluence[i], fraction);
            if (fluence > 0) sums.add(at.source(index), channel.tables, point.depth, z, fluence);
        }
        sums.put_on_rungs(
            *at.job.ladder,
            halo_stretch_at(at.fan, at.trace, (at.top + row) * at.fan.geometry.width + at.left + i, plane),
            at.fan.geometry.cell_area(z), channel.deposits + cell, at.fan.cells());
    }
}

BT_VECTORISED void deposit_row(const TileInterval& at, int row, const Channel& channel) {
    for (int plane = at.interval * planes_per_interval; plane < (at.interval + 1) * planes_per_interval;
         ++plane) {
        if (at.fan.kind == FanKind::halo) {
            deposit_halo_row(at, row, plane, channel);
        } else if (at.columns > tile / 2) {
            deposit_core_row<tile>(at, row, plane, channel);
        } else {
            deposit_core_row<tile / 2>(at, row, plane, channel);
        }
    }
}

}  // namespace

void deposit_tile(const JobView& job, const Fan& fan, const TraceArrays& trace, const float* spreads,
                  int left, int top, std::span<const Channel> channels) {
    thread_local std::vector<FluenceTile> upstream;
    thread_local std::vector<FluenceTile> downstream;
    upstream.resize(std::max<std::size_t>(upstream.size(), fan.sources));
    downstream.resize(upstream.size());

    const int rows = std::min(tile, fan.geometry.height - top);
    TileInterval at{job, fan, trace, spreads, left, top, std::min(tile, fan.geometry.width - left)};
    NodeTile on_node{0, left, top, at.columns, rows, {}, {}};
    const auto sum_node = [&](int node, std::span<FluenceTile> fluences) {
        if (!fluences.empty()) visit_node(fan, trace, node, on_node);
        for (std::size_t index = 0; index < fluences.size(); ++index)
            sum_fluence(job, fan, at.source(index), at.spread(index, node), on_node, fluences[index]);
    };

    std::size_t alive = fan.sources;
    sum_node(0, {downstream.data(), alive});
    for (; at.interval < fan.geometry.intervals; ++at.interval) {
        float least = std::numeric_limits<float>::max();
        for (int row = 0; row < rows; ++row)
            least = std::min(least, at.least_depth(row, at.interval * planes_per_interval));
        while (alive > 0 && at.source(alive - 1).reach <= least) --alive;

        std::swap(upstream, downstream);
        sum_node(at.interval + 1, {downstream.data(), alive});
        at.upstream = {upstream.data(), alive};
        at.downstream = {downstream.data(), alive};
        for (const Channel& channel : channels)
            for (int row = 0; row < rows; ++row) deposit_row(at, row, channel);
    }
}

}  // namespace braggtrace::cpu

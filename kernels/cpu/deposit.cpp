#include "kernels/stages/deposit.hpp"

#include <algorithm>
#include <limits>
#include <vector>

#include "kernels/cpu/gather.hpp"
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

    int first_plane() const { return interval * planes_per_interval; }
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

/// A row of a tile on all planes of an interval.
template <int lanes, int quantities>
class CoreRow {
  public:
    CoreRow(const TileInterval& at, int row) : at_(at), row_(row) {
        for (int plane = 0; plane < planes_per_interval; ++plane) {
            const std::size_t first = at.first_cell(row, at.first_plane() + plane);
            std::copy_n(at.trace.depth + first, at.columns, depth_[plane]);
            std::copy_n(at.trace.lever_depth + first, at.columns, lever_depth_[plane]);
            least_depth_[plane] = at.least_depth(row, at.first_plane() + plane);
        }
    }

    void add(std::size_t index, std::span<const Channel> channels) {
        const Source source = at_.source(index);
        const FluenceTile::Row& upstream = at_.upstream[index][row_];
        const FluenceTile::Row& downstream = at_.downstream[index][row_];
        alignas(64) int bins[planes_per_interval][lanes];
        alignas(64) float fractions[planes_per_interval][lanes];
        int planes = 0;
        for (; planes < planes_per_interval && least_depth_[planes] < source.reach; ++planes) {
            for (int i = 0; i < lanes; ++i) {
                const float detour = mix(upstream.detour[i], downstream.detour[i], node_fraction(planes));
                const Bracket bin = CoreSums::bin(source, depth_[planes][i], detour);
                bins[planes][i] = bin.lower;
                fractions[planes][i] = bin.fraction;
            }
        }
        alignas(64) FloatPair entries[quantities][planes_per_interval][lanes];
        for (int q = 0; q < quantities; ++q)
            for (int plane = 0; plane < planes; ++plane)
                gather_pairs(channels[q].tables.core + source.layer * depth_bins, bins[plane], lanes,
                             entries[q][plane]);

        const FloatPair spreads{at_.spread(index, at_.interval), at_.spread(index, at_.interval + 1)};
        for (int plane = 0; plane < planes; ++plane) {
            for (int i = 0; i < lanes; ++i) {
                const float fluence = mix(upstream.fluence[i], downstream.fluence[i], node_fraction(plane));
#pragma GCC unroll 2
                for (int q = 0; q < quantities; ++q) {
                    const CoreSums terms =
                        CoreSums::of(source, depth_[plane][i], lever_depth_[plane][i],
                                     fluence * entries[q][plane][i].at(fractions[plane][i]),
                                     spreads.at(node_fraction(plane)));
                    dose_[q][plane][i] += terms.dose;
                    scattering_[q][plane][i] += terms.dose_times_scattering;
                    spread_[q][plane][i] += terms.dose_times_spread;
                }
            }
        }
    }

    void store(int q, float* deposits) const {
        const FanGeometry& geometry = at_.fan.geometry;
        for (int plane = 0; plane < planes_per_interval; ++plane) {
            const std::size_t first = at_.first_cell(row_, at_.first_plane() + plane);
            const float cell_area = geometry.cell_area(geometry.plane_z(at_.first_plane() + plane));
            const float* levers = at_.trace.lever + first;
            float* doses = deposits + first;
            float* variances = doses + at_.fan.cells();
            const int columns = at_.columns;
            for (int i = 0; i < columns; ++i) {
                const Deposit deposit =
                    CoreSums{dose_[q][plane][i], scattering_[q][plane][i], spread_[q][plane][i]}.deposit(
                        levers[i], cell_area);
                doses[i] = deposit.dose;
                variances[i] = deposit.variance;
            }
        }
    }

  private:
    alignas(64) float depth_[planes_per_interval][lanes] = {};
    alignas(64) float lever_depth_[planes_per_interval][lanes] = {};
    alignas(64) float dose_[quantities][planes_per_interval][lanes] = {};
    alignas(64) float scattering_[quantities][planes_per_interval][lanes] = {};
    alignas(64) float spread_[quantities][planes_per_interval][lanes] = {};
    float least_depth_[planes_per_interval] = {};
    const TileInterval& at_;
    int row_;
};

template <int lanes, int quantities>
void deposit_core_row(const TileInterval& at, int row, std::span<const Channel> channels) {
    CoreRow<lanes, quantities> sums(at, row);
    for (std::size_t index = 0; index < at.upstream.size(); ++index)
        if (at.upstream[index].has(row) || at.downstream[index].has(row)) sums.add(index, channels);
    for (int q = 0; q < quantities; ++q) sums.store(q, channels[q].deposits);
}

template <int quantities>
void deposit_halo_ray(const TileInterval& at, int row, int column, std::span<const Channel> channels) {
    const FanGeometry& geometry = at.fan.geometry;
    const int ray = (at.top + row) * geometry.width + at.left + column;
    float depths[planes_per_interval];
    float places[planes_per_interval];
    for (int plane = 0; plane < planes_per_interval; ++plane) {
        depths[plane] = at.trace.depth[at.fan.cell(ray, at.first_plane() + plane)];
        places[plane] = geometry.plane_z(at.first_plane() + plane);
    }

    HaloSums sums[planes_per_interval][quantities];
    for (std::size_t index = 0; index < at.upstream.size() && at.source(index).reach > depths[0]; ++index) {
        const FloatPair nodes{at.upstream[index][row].fluence[column],
                              at.downstream[index][row].fluence[column]};
        if (nodes.lower + nodes.upper == 0) continue;
        const Source& source = at.source(index);
        int entries[planes_per_interval];
        float fractions[planes_per_interval];
        float fluences[planes_per_interval];
        float flights[planes_per_interval];
        BT_SHORT_LOOP
        for (int plane = 0; plane < planes_per_interval; ++plane) {
            const HaloTerm term =
                HaloTerm::of(source, depths[plane], places[plane], nodes.at(node_fraction(plane)));
            entries[plane] = term.entry.lower;
            fractions[plane] = term.entry.fraction;
            fluences[plane] = term.fluence;
            flights[plane] = term.flight;
        }
        for (int plane = 0; plane < planes_per_interval; ++plane)
            for (int q = 0; q < quantities; ++q)
                sums[plane][q].add({{entries[plane], fractions[plane]}, fluences[plane], flights[plane]},
                                   channels[q].tables, source.brings_core);
    }
    for (int i = 0; i < planes_per_interval; ++i) {
        const int plane = at.first_plane() + i;
        const float stretch = halo_stretch_at(at.fan, at.trace, ray, plane);
        for (int q = 0; q < quantities; ++q)
            sums[i][q].put_on_rungs(stretch, geometry.cell_area(places[i]),
                                    channels[q].deposits + at.fan.cell(ray, plane), at.fan.cells());
    }
}

template <int quantities>
BT_VECTORISED void deposit_row(const TileInterval& at, int row, std::span<const Channel> channels) {
    if (at.fan.kind == FanKind::halo) {
        for (int column = 0; column < at.columns; ++column)
            deposit_halo_ray<quantities>(at, row, column, channels);
    } else if (at.columns > vector_lanes) {
        deposit_core_row<tile, quantities>(at, row, channels);
    } else {
        deposit_core_row<vector_lanes, quantities>(at, row, channels);
    }
}

}  // namespace

void deposit_tile(const JobView& job, const Fan& fan, const TraceArrays& trace, const float* spreads,
                  TileSpan span, std::span<const Channel> channels) {
    const int left = span.left;
    const int top = span.top;
    static thread_local std::vector<FluenceTile> upstream;
    static thread_local std::vector<FluenceTile> downstream;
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
    for (at.interval = span.first_interval; at.interval < span.end_interval; ++at.interval) {
        float least = std::numeric_limits<float>::max();
        for (int row = 0; row < rows; ++row) least = std::min(least, at.least_depth(row, at.first_plane()));
        while (alive > 0 && at.source(alive - 1).reach <= least) --alive;

        if (at.interval == span.first_interval) sum_node(at.interval, {downstream.data(), alive});
        std::swap(upstream, downstream);
        sum_node(at.interval + 1, {downstream.data(), alive});
        at.upstream = {upstream.data(), alive};
        at.downstream = {downstream.data(), alive};
        for (int row = 0; row < rows; ++row)
            (channels.size() == 1 ? deposit_row<1> : deposit_row<max_quantities>)(at, row, channels);
    }
}

}  // namespace braggtrace::cpu

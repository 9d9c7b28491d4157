#include <algorithm>

#include "kernels/cpu/stages.hpp"

namespace braggtrace::cpu {
namespace {

/// The sums over the spots of protons × x × y. A spare row at each end lets vectors read one ray to the side.
struct SpotSums {
    alignas(64) float values[(tile + 2) * tile] = {};
    int first_row = tile;
    int end_row = 0;

    float* row(int index) { return values + (index + 1) * tile; }

    /// Several spots share one pass over the rows; in a scan's order they mostly cover the same ones.
    static constexpr int batch = 4;

    void add(const FanGeometry geometry, const NodeOptics optics, const NodeTile& at,
             const Spot (&spots)[batch]) {
        alignas(64) float along_x[batch][tile];
        alignas(64) float along_y[batch][tile];
        float front = spots[0].y;
        float back = front;
        for (int index = 0; index < batch; ++index) {
            const Spot spot = spots[index];
            for (int i = 0; i < tile; ++i) {
                along_x[index][i] = optics.x(geometry.ray_x(at.left + i) - spot.x);
                along_y[index][i] = optics.y(geometry.ray_y(at.top + i) - spot.y) * spot.protons;
            }
            front = std::min(front, spot.y);
            back = std::max(back, spot.y);
        }
        const auto row_after = [&](float y) {
            return static_cast<int>(
                clamped((y - geometry.ray_y(at.top)) / geometry.pitch + 1, 0, static_cast<float>(at.rows)));
        };
        const int first = row_after(front - optics.y.radius());
        const int end = row_after(back + optics.y.radius());
        for (int y = first; y < end; ++y) {
            float* sums = row(y);
#pragma omp simd
            for (int i = 0; i < tile; ++i)
                sums[i] += along_y[0][y] * along_x[0][i] + along_y[1][y] * along_x[1][i] +
                           along_y[2][y] * along_x[2][i] + along_y[3][y] * along_x[3][i];
        }
        first_row = std::min(first_row, first);
        end_row = std::max(end_row, end);
    }
};

void fill_detours(const NodeOptics& optics, const NodeTile& at, float pitch, SpotSums& sums, int y,
                  float* detours) {
    const float* here = sums.row(y);
    const float* front = sums.row(std::max(y - 1, 0));
    const float* back = sums.row(std::min(y + 1, at.rows - 1));
    const bool is_edge_y = y == 0 || y == at.rows - 1;
    const auto detour_at = [&](int i, int left, int right, bool is_edge_x) {
        return optics.detour_among({here[left], here[right], front[i], back[i], is_edge_x, is_edge_y},
                                   {at.slopes_x[y][i], at.slopes_y[y][i]}, pitch);
    };
    for (int i = 0; i < tile; ++i) detours[i] = detour_at(i, i - 1, i + 1, false);
    for (const int i : {0, at.columns - 1})
        detours[i] = detour_at(i, std::max(i - 1, 0), std::min(i + 1, at.columns - 1), true);
}

}  // namespace

BT_VECTORISED void visit_node(const Fan& fan, const TraceArrays& trace, int node, NodeTile& at) {
    at.node = node;
    for (int y = 0; y < at.rows && fan.kind == FanKind::core; ++y) {
        for (int i = 0; i < at.columns; ++i) {
            const Slope slope =
                slope_across(fan.geometry, trace.mass_moments(fan, node), at.left + i, at.top + y);
            at.slopes_x[y][i] = slope.x;
            at.slopes_y[y][i] = slope.y;
        }
    }
}

BT_VECTORISED void sum_fluence(const JobView& job, const Fan& shared_fan, const Source& source, float spread,
                               const NodeTile& at, FluenceTile& result) {
    const Fan fan = shared_fan;  // A copy, which the stores below cannot alias.
    const FanGeometry& geometry = fan.geometry;
    const NodeOptics optics(job, fan, source, at.node, spread);
    SpotSums sums;
    Spot reaching[SpotSums::batch];
    int count = 0;
    for (const Spot spot : std::span(job.spots + source.first_spot, source.spots)) {
        if (!optics.y.touches(spot.y, geometry.ray_y(at.top), geometry.ray_y(at.top + at.rows - 1)) ||
            !optics.x.touches(spot.x, geometry.ray_x(at.left), geometry.ray_x(at.left + at.columns - 1)))
            continue;
        reaching[count++] = spot;
        if (count == SpotSums::batch) sums.add(geometry, optics, at, reaching);
        count %= SpotSums::batch;
    }
    if (count > 0) {
        std::fill(reaching + count, std::end(reaching), Spot{reaching[0].x, reaching[0].y, 0});
        sums.add(geometry, optics, at, reaching);
    }

    // The slope of the fluence reaches one row further than the fluence does.
    result.first_row = std::max(sums.first_row - 1, 0);
    result.end_row = sums.end_row > 0 ? std::min(sums.end_row + 1, at.rows) : 0;
    for (int y = result.first_row; y < result.end_row; ++y) {
        FluenceTile::Row& row = result.rows[y];
        const float* open = sums.row(y);
        for (int i = 0; i < tile; ++i)
            row.fluence[i] = optics.open_fluence(fan, at.left + i, at.top + y, open[i]);
        for (int i = 0; i < at.columns && fan.shadow_rungs > 0; ++i)
            row.fluence[i] *= optics.transmission(job, fan, at.left + i, at.top + y);
        if (fan.kind == FanKind::core) fill_detours(optics, at, geometry.pitch, sums, y, row.detour);
    }
}

}  // namespace braggtrace::cpu

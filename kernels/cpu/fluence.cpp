#include "kernels/stages/fluence.hpp"

#include <algorithm>

#include "kernels/cpu/stages.hpp"

namespace braggtrace::cpu {

BT_VECTORISED void sum_fluence(const JobView& job, const Fan& fan, const Source& source, int node, float spread, int left,
                               int top, FluenceTile& fluence) {
    const FanGeometry geometry = fan.geometry;
    const NodeOptics optics(job, fan, source, node, spread);
    const int columns = std::min(tile, geometry.width - left);
    const int rows = std::min(tile, geometry.height - top);
    fluence = {{}, rows, 0};

    for (const Spot spot : std::span(job.spots + source.first_spot, source.spots)) {
        if (!optics.y.touches(spot.y, geometry.ray_y(top), geometry.ray_y(top + rows - 1)) ||
            !optics.x.touches(spot.x, geometry.ray_x(left), geometry.ray_x(left + columns - 1)))
            continue;
        alignas(64) float along_x[tile];
        alignas(64) float along_y[tile];
#pragma omp simd
        for (int i = 0; i < tile; ++i) {
            along_x[i] = optics.x(geometry.ray_x(left + i) - spot.x);
            along_y[i] = optics.y(geometry.ray_y(top + i) - spot.y) * spot.protons;
        }
        const auto row_at = [&](float y) {
            return static_cast<int>(clamped((y - geometry.ray_y(top)) / geometry.pitch + 1, 0, static_cast<float>(rows)));
        };
        const int first = row_at(spot.y - optics.y.radius());
        const int end = row_at(spot.y + optics.y.radius());
        for (int row = first; row < end; ++row) {
#pragma omp simd
            for (int i = 0; i < tile; ++i) fluence.rows[row][i] += along_y[row] * along_x[i];
        }
        fluence.first_row = std::min(fluence.first_row, first);
        fluence.end_row = std::max(fluence.end_row, end);
    }

    for (int row = fluence.first_row; row < fluence.end_row; ++row) {
#pragma omp simd
        for (int i = 0; i < columns; ++i) fluence.rows[row][i] = optics.fluence(job, fan, left + i, top + row, fluence.rows[row][i]);
    }
}

}  // namespace braggtrace::cpu

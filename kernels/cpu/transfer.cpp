#include "kernels/stages/transfer.hpp"

#include "kernels/cpu/stages.hpp"
#include "kernels/plan/frustum.hpp"

namespace braggtrace::cpu {
namespace {

/// The voxels of a row that may lie in a fan's window, with one to spare at each end.
std::pair<int, int> columns_in_fan(const Fan& fan, int columns, int row, int slice) {
    const FanGeometry& geometry = fan.geometry;
    const Window& window = fan.window;
    const Frustum frustum{{Eigen::Vector2d(geometry.ray_x(window.column - 1), geometry.ray_y(window.row - 1)),
                           Eigen::Vector2d(geometry.ray_x(window.column + window.width),
                                           geometry.ray_y(window.row + window.height))},
                          {geometry.divergence_x, geometry.divergence_y}};
    const auto& map = fan.fan_from_grid_index;
    const Point origin = map({0, static_cast<float>(row), static_cast<float>(slice)});
    Stretch inside =
        frustum.clip({origin.x, origin.y, origin.z}, {map.rows[0][0], map.rows[1][0], map.rows[2][0]},
                     {0, static_cast<double>(columns)});
    inside.keep(origin.z - geometry.plane_z(-1), map.rows[2][0]);
    inside.keep(geometry.plane_z(geometry.planes()) - origin.z, -map.rows[2][0]);
    if (inside.is_empty()) return {0, 0};
    return {static_cast<int>(inside.from), static_cast<int>(std::ceil(inside.to))};
}

template <FanKind kind>
void transfer_row(const Fan& shared_fan, const float* fan_dose, int first, int end, int row, int slice,
                  float* doses) {
    const Fan fan = shared_fan;  // A copy, which the stores below cannot alias.
#pragma omp simd
    for (int column = first; column < end; ++column) {
        const Point place = locate_voxel(fan, column, row, slice);
        doses[column] +=
            interpolate_fan<kind>(fan, fan_dose, place) * (is_in_window(fan, place) ? 1.0f : 0.0f);
    }
}

}  // namespace

BT_VECTORISED void transfer_slice(const Fan& fan, const float* fan_dose, int columns, int rows, int slice,
                                  float* grid_dose) {
    for (int row = 0; row < rows; ++row) {
        const auto [first, end] = columns_in_fan(fan, columns, row, slice);
        float* doses = grid_dose + (static_cast<std::size_t>(slice) * rows + row) * columns;
        if (fan.kind == FanKind::core) {
            transfer_row<FanKind::core>(fan, fan_dose, first, end, row, slice, doses);
        } else {
            transfer_row<FanKind::halo>(fan, fan_dose, first, end, row, slice, doses);
        }
    }
}

}  // namespace braggtrace::cpu

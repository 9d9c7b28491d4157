#include "kernels/stages/transfer.hpp"

#include "kernels/cpu/gather.hpp"
#include "kernels/cpu/stages.hpp"
#include "kernels/plan/frustum.hpp"

namespace braggtrace::cpu {
namespace {

/// The voxels of a row that may lie in a fan's window, with a ray and a plane to spare on each side.
std::pair<int, int> columns_in_fan(const Fan& fan, int columns, int row, int slice) {
    const WindowMap& map = fan.window_from_grid;
    const Point origin = map.unscaled({0, static_cast<float>(row), static_cast<float>(slice)});
    const Point along{map.unscaled.rows[0][0], map.unscaled.rows[1][0], map.unscaled.rows[2][0]};
    Stretch inside{0, static_cast<double>(columns)};
    inside.keep(origin.z + 1, along.z);
    inside.keep(static_cast<float>(fan.geometry.planes()) - origin.z, -along.z);
    const auto keep_across = [&](const WindowMap::Axis& axis, float value, float slope, int rays) {
        const float low = axis.first - 1;
        const float high = axis.first + static_cast<float>(rays);
        inside.keep(value - low * axis.scale(origin.z), slope - low * axis.growth * along.z);
        inside.keep(high * axis.scale(origin.z) - value, high * axis.growth * along.z - slope);
    };
    keep_across(map.x, origin.x, along.x, fan.window.width);
    keep_across(map.y, origin.y, along.y, fan.window.height);
    if (inside.is_empty()) return {0, 0};
    return {static_cast<int>(inside.from), static_cast<int>(std::ceil(inside.to))};
}

constexpr int transfer_run = 64;

/// Adds to `count` voxels of a row, from `first` on.
template <FanKind kind>
void transfer_voxels(const Fan& fan, const float* fan_dose, int first, int count, int row, int slice,
                     float* doses) {
    using Stencil = FanStencil<kind>;
    alignas(64) int corners[Stencil::planes][transfer_run];
    alignas(64) float fractions[3][transfer_run];
    alignas(64) float weights[transfer_run];
    const int padded = (count + vector_lanes - 1) / vector_lanes * vector_lanes;
    for (int i = 0; i < padded; ++i) {
        const Point place = fan.window_from_grid(first + i, row, slice);
        const Stencil stencil(fan, place);
        for (int plane = 0; plane < Stencil::planes; ++plane) corners[plane][i] = stencil.corners[plane];
        fractions[0][i] = stencil.fractions.x;
        fractions[1][i] = stencil.fractions.y;
        fractions[2][i] = stencil.fractions.z;
        weights[i] = is_in_window(fan, place) ? 1 : 0;
    }
    alignas(64) FloatPair pairs[Stencil::planes][2][transfer_run];
    for (int plane = 0; plane < Stencil::planes; ++plane)
        for (int side = 0; side < 2; ++side)
            gather_pairs(fan_dose + side * fan.window.width, corners[plane], padded, pairs[plane][side]);
    for (int i = 0; i < padded; ++i)
        weights[i] *= Stencil::interpolate(
            {fractions[0][i], fractions[1][i], fractions[2][i]},
            [&](int plane, int side) -> const FloatPair& { return pairs[plane][side][i]; });
    for (int i = 0; i < count; ++i) doses[first + i] += weights[i];
}

}  // namespace

BT_VECTORISED void transfer_slice(const Fan& fan, const float* fan_dose, int columns, int rows, int slice,
                                  float* grid_dose) {
    for (int row = 0; row < rows; ++row) {
        float* doses = grid_dose + (static_cast<std::size_t>(slice) * rows + row) * columns;
        for (auto [first, end] = columns_in_fan(fan, columns, row, slice); first < end;
             first += transfer_run) {
            const int count = std::min(transfer_run, end - first);
            if (fan.kind == FanKind::core) {
                transfer_voxels<FanKind::core>(fan, fan_dose, first, count, row, slice, doses);
            } else {
                transfer_voxels<FanKind::halo>(fan, fan_dose, first, count, row, slice, doses);
            }
        }
    }
}

}  // namespace braggtrace::cpu

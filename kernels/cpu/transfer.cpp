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

/// Consecutive voxels of a row, located in a fan once for all quantities.
template <FanKind kind>
class VoxelStencils {
  public:
    VoxelStencils(const Fan& fan, int first, int count, int row, int slice)
        : count_(count), padded_(round_up(count, vector_lanes)), width_(fan.window.width) {
        for (int i = 0; i < padded_; ++i) {
            const Point place = fan.window_from_grid(first + i, row, slice);
            const Stencil stencil(fan, place);
            for (int plane = 0; plane < Stencil::planes; ++plane) corners_[plane][i] = stencil.corners[plane];
            fractions_[0][i] = stencil.fractions.x;
            fractions_[1][i] = stencil.fractions.y;
            fractions_[2][i] = stencil.fractions.z;
            is_inside_[i] = is_in_window(fan, place) ? 1 : 0;
        }
    }

    void add(const float* fan_dose, float* voxels) const {
        alignas(64) FloatPair pairs[Stencil::planes][2][transfer_run];
        for (int plane = 0; plane < Stencil::planes; ++plane)
            for (int side = 0; side < 2; ++side)
                gather_pairs(fan_dose + side * width_, corners_[plane], padded_, pairs[plane][side]);
        alignas(64) float doses[transfer_run];
        for (int i = 0; i < padded_; ++i)
            doses[i] = is_inside_[i] *
                       Stencil::interpolate(
                           {fractions_[0][i], fractions_[1][i], fractions_[2][i]},
                           [&](int plane, int side) -> const FloatPair& { return pairs[plane][side][i]; });
        for (int i = 0; i < count_; ++i) voxels[i] += doses[i];
    }

  private:
    using Stencil = FanStencil<kind>;

    alignas(64) int corners_[Stencil::planes][transfer_run];
    alignas(64) float fractions_[3][transfer_run];
    alignas(64) float is_inside_[transfer_run];
    int count_;
    int padded_;
    int width_;
};

template <FanKind kind>
void transfer_rows(const Fan& fan, int columns, int rows, int slice, std::span<const Channel> channels) {
    for (int row = 0; row < rows; ++row) {
        const std::size_t row_start = (static_cast<std::size_t>(slice) * rows + row) * columns;
        for (auto [first, end] = columns_in_fan(fan, columns, row, slice); first < end;
             first += transfer_run) {
            const VoxelStencils<kind> voxels(fan, first, std::min(transfer_run, end - first), row, slice);
            for (const Channel& channel : channels)
                voxels.add(channel.fan_dose, channel.grid_dose + row_start + first);
        }
    }
}

}  // namespace

BT_VECTORISED void transfer_slice(const Fan& fan, int columns, int rows, int slice,
                                  std::span<const Channel> channels) {
    if (fan.kind == FanKind::core) {
        transfer_rows<FanKind::core>(fan, columns, rows, slice, channels);
    } else {
        transfer_rows<FanKind::halo>(fan, columns, rows, slice, channels);
    }
}

}  // namespace braggtrace::cpu

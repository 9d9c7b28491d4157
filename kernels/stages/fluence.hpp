#pragma once

// Stage 3: the protons per mm² of each source, on each node.

#include "kernels/stages/views.hpp"

namespace braggtrace {

/// Both back ends sum the fluence in square tiles of rays, and take its slope within them.
inline constexpr int fluence_tile = 32;

/// A tile's sums of fluence on the rays around one, which stands in for any that lie outside the tile.
struct Neighbours {
    float left;
    float right;
    float front;
    float back;
    bool is_edge_x;
    bool is_edge_y;
};

/// A spot's profile along one axis of a node, over positions on the isocentre plane. The fan widens with
/// depth, but the spot does not widen with it.
class SpotProfile {
  public:
    /// Beyond this many sigmas a spot counts as zero; that leaves out 0.015 % on each axis.
    static constexpr float cutoff = 3.8f;

    BT_HOST_DEVICE SpotProfile(float variance, float scale, float pitch) {
        // Interpolating linearly between the rays will add pitch²/6. Rays cannot sum a narrower profile than
        // the floor, which only a spot under a millimetre wide would reach.
        const float sigma =
            sqrtf(at_least(variance / square(scale) - square(pitch) / 6, square(0.55f * pitch)));
        radius_ = cutoff * sigma;
        falloff_ = 0.5f / square(sigma);
        height_ = std::numbers::inv_sqrtpi_v<float> / (std::numbers::sqrt2_v<float> * sigma * scale);
    }

    BT_HOST_DEVICE float radius() const { return radius_; }
    /// Per mm, at an offset from the spot.
    BT_HOST_DEVICE float operator()(float offset) const {
        return (fabsf(offset) < radius_ ? height_ : 0) * decay(falloff_ * square(offset));
    }
    /// Whether a spot at `centre` reaches into a stretch of the axis.
    BT_HOST_DEVICE bool touches(float centre, float from, float to) const {
        return centre > from - radius_ && centre < to + radius_;
    }

  private:
    float radius_;
    float falloff_;
    float height_;
};

/// The shape of a source's spots on a node, and of the blocks' shadow there.
struct alignas(16) NodeOptics {
    SpotProfile x;
    SpotProfile y;
    float weight;
    Slope covariance;  ///< of position and angle without the patient, mm rad
    float longest_detour;
    Bracket shadow{};

    BT_HOST_DEVICE NodeOptics(const JobView& job, const Fan& fan, const Source& source, int node,
                              float spread)
        : NodeOptics(job, fan, source, fan.geometry.plane_z(node * planes_per_interval),
                     spread + source.extra_variance) {}

    /// From the sum over spots of protons × x × y to the fluence on a ray, were there no blocks.
    BT_HOST_DEVICE float open_fluence(const Fan& fan, int column, int row, float sum) const {
        return sum * weight * fan.geometry.obliquity(column, row);
    }

    BT_HOST_DEVICE float transmission(const JobView& job, const Fan& fan, int column, int row) const {
        if (fan.shadow_rungs == 0) return 1;
        const int rays = fan.geometry.rays();
        const float* blurred =
            job.shadows + fan.first_shadow + shadow.lower * rays + row * fan.geometry.width + column;
        return mix(blurred[0], blurred[rays], shadow.fraction);
    }

    /// What to add to a ray's depth, given the slope of the mass moment there.
    BT_HOST_DEVICE float detour_among(const Neighbours& sums, Slope moment_slope, float pitch) const {
        const float per_rise =
            quotient(2, pitch * (sums.left + sums.right + sums.front + sums.back) + 1e-30f);
        const Slope log_fluence{(sums.right - sums.left) * per_rise * (sums.is_edge_x ? 2.0f : 1.0f),
                                (sums.back - sums.front) * per_rise * (sums.is_edge_y ? 2.0f : 1.0f)};
        return clamped(detour(covariance, log_fluence, moment_slope), -longest_detour, longest_detour);
    }

  private:
    BT_HOST_DEVICE NodeOptics(const JobView& job, const Fan& fan, const Source& source, float z, float added)
        : x(source.x.drifted(z).position_variance + added, fan.geometry.scale_x(z), fan.geometry.pitch),
          y(source.y.drifted(z).position_variance + added, fan.geometry.scale_y(z), fan.geometry.pitch),
          weight(source.weight),
          covariance{source.x.drifted(z).covariance, source.y.drifted(z).covariance},
          longest_detour(source.longest_detour) {
        if (fan.shadow_rungs == 0) return;
        // The shadow's averaging over cells and the interpolation between rays already blur it by 1/12 + 1/6.
        const float variance =
            (source.penumbra.drifted(z).position_variance + added) / fan.geometry.cell_area(z) - 0.25f;
        const Rung* rungs = job.ladder->rungs;
        while (shadow.lower + 2 < fan.shadow_rungs && variance > rungs[shadow.lower].share.above)
            ++shadow.lower;
        const RungShare& upper = rungs[shadow.lower + 1].share;
        shadow.fraction = clamped((variance - upper.below) * upper.rise, 0, 1);
    }
};

}  // namespace braggtrace

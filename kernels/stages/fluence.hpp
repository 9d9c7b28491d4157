#pragma once

// Stage 2: the protons per mm² of each source, on each node.

#include "kernels/stages/views.hpp"

namespace braggtrace {

/// Averages, over a source's spots, the variance that scattering in the patient has caused by a node.
struct MeanScattering {
    float weighted_variance = 0;
    float weight = 0;

    BT_HOST_DEVICE void add(const Fan& fan, const TraceArrays& trace, const Source& source, int node, Spot spot) {
        const FanGeometry& geometry = fan.geometry;
        // No product feeds a sum here, so fused multiply-adds cannot make the back ends pick different rays.
        const int column = bracket((spot.x - geometry.left) / geometry.pitch, geometry.width).lower;
        const int row = bracket((spot.y - geometry.front) / geometry.pitch, geometry.height).lower;
        const RayPoint point = trace[fan.cell(row * geometry.width + column, node * planes_per_interval)];
        // Protons count for as long as the node still bears on their dose.
        const float overshoot = (point.depth - source.scattering.range) / (planes_per_interval * geometry.step);
        const float protons = spot.protons * clamped(1 - overshoot, 1e-3f, 1);
        weighted_variance += protons * source.scattering.variance(point);
        weight += protons;
    }

    /// The part of it that goes into the fluence, mm².
    BT_HOST_DEVICE float spread(const Fan& fan) const { return fan.spread_share * weighted_variance / weight; }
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
        const float sigma = sqrtf(at_least(variance / square(scale) - square(pitch) / 6, square(0.55f * pitch)));
        radius_ = cutoff * sigma;
        falloff_ = 0.5f / square(sigma);
        height_ = 0.39894228f / (sigma * scale);
    }

    BT_HOST_DEVICE float radius() const { return radius_; }
    /// Per mm, at an offset from the spot.
    BT_HOST_DEVICE float operator()(float offset) const {
        const float value = height_ * decay(falloff_ * square(offset));
        return fabsf(offset) < radius_ ? value : 0;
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
struct NodeOptics {
    SpotProfile x;
    SpotProfile y;
    float weight;
    Bracket shadow{};

    BT_HOST_DEVICE NodeOptics(const JobView& job, const Fan& fan, const Source& source, int node, float spread)
        : NodeOptics(job, fan, source, fan.geometry.plane_z(node * planes_per_interval), spread + source.extra_variance) {}

    /// From the sum over spots of protons × x × y to the fluence on a ray.
    BT_HOST_DEVICE float fluence(const JobView& job, const Fan& fan, int column, int row, float sum) const {
        const float open = sum * weight * fan.geometry.obliquity(column, row);
        if (fan.shadow_rungs == 0) return open;
        const int rays = fan.geometry.rays();
        const float* blurred = job.shadows + fan.first_shadow + shadow.lower * rays + row * fan.geometry.width + column;
        return open * mix(blurred[0], blurred[rays], shadow.fraction);
    }

  private:
    BT_HOST_DEVICE NodeOptics(const JobView& job, const Fan& fan, const Source& source, float z, float added)
        : x(source.x.drifted(z).position_variance + added, fan.geometry.scale_x(z), fan.geometry.pitch),
          y(source.y.drifted(z).position_variance + added, fan.geometry.scale_y(z), fan.geometry.pitch),
          weight(source.weight) {
        if (fan.shadow_rungs == 0) return;
        // The shadow's averaging over cells and the interpolation between rays already blur it by 1/12 + 1/6.
        const float variance = (source.penumbra.drifted(z).position_variance + added) / fan.geometry.cell_area(z) - 0.25f;
        const Rung* rungs = job.ladder->rungs;
        while (shadow.lower + 2 < fan.shadow_rungs && variance > rungs[shadow.lower].above) ++shadow.lower;
        const Rung& upper = rungs[shadow.lower + 1];
        shadow.fraction = clamped((variance - upper.below) * upper.rise, 0, 1);
    }
};

}  // namespace braggtrace

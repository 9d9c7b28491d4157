#pragma once

// Stage 2: how much of the scattering in the patient goes into each source's fluence, on each node.

#include "kernels/stages/views.hpp"

namespace braggtrace {

/// Sums over a source's spots, weighted by their protons. All members are plain sums.
struct SpreadSums {
    float weight;
    float variance;
    float lever;
    /// Their quotient is the distance back to the heterogeneity, as a regression between the two slopes.
    float moment_slope_times_depth_slope;
    float depth_slope_squared;

    /// One spot's terms, from the ray that is nearest to it.
    BT_HOST_DEVICE static SpreadSums of(const Fan& fan, const TraceArrays& trace, const Source& source,
                                        int node, Spot spot) {
        const FanGeometry& geometry = fan.geometry;
        // No product is rounded here, so fused multiply-adds cannot make the back ends pick different rays.
        const int column =
            bracket((spot.x - (geometry.left - 0.5f * geometry.pitch)) / geometry.pitch, geometry.width)
                .lower;
        const int row =
            bracket((spot.y - (geometry.front - 0.5f * geometry.pitch)) / geometry.pitch, geometry.height)
                .lower;
        const std::size_t first_cell = fan.cell(0, node * planes_per_interval);
        const RayPoint point = trace[first_cell + (row * geometry.width + column)];
        const Slope depth_slope = slope_across(geometry, trace.depth + first_cell, column, row);
        const Slope moment_slope = slope_across(geometry, trace.mass_moments(fan, node), column, row);

        // Protons count for as long as the node still bears on their dose.
        const float overshoot =
            quotient(point.depth - source.scattering.range, planes_per_interval * geometry.step);
        const float weight = spot.protons * clamped(1 - overshoot, 1e-3f, 1);
        return {weight, weight * source.scattering.variance(point), weight * point.lever,
                weight * moment_slope.dot(depth_slope), weight * depth_slope.dot(depth_slope)};
    }

    BT_HOST_DEVICE SpreadSums operator+(const SpreadSums& other) const {
        return {weight + other.weight, variance + other.variance, lever + other.lever,
                moment_slope_times_depth_slope + other.moment_slope_times_depth_slope,
                depth_slope_squared + other.depth_slope_squared};
    }

    /// The variance for the fluence, mm². What is left of each ray's own goes to the superposition.
    BT_HOST_DEVICE float spread(const Fan& fan) const {
        const float per_weight = 1 / (weight + 1e-30f);
        const float mean = variance * per_weight;
        if (fan.kind == FanKind::halo) return mean;
        // Gentler slopes of depth than this are no heterogeneity to speak of.
        constexpr float flat = 0.1f;
        const float lag =
            moment_slope_times_depth_slope * per_weight / (depth_slope_squared * per_weight + square(flat));
        const float path = cbrtf(3 * lever * per_weight) + 1e-3f;
        // Sampling the CT in boxes, and interpolating between the rays, mix neighbours too.
        const float already_mixed = square(sample_size) / 12 + square(fan.geometry.pitch) / 6;
        return mean - at_least(mean * mixing_share(lag, path) - already_mixed, 0);
    }
};

}  // namespace braggtrace

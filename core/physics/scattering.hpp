#pragma once

#include "core/physics/material.hpp"
#include "core/physics/numerics.hpp"
#include "core/physics/phase_space.hpp"

namespace braggtrace {

/// Rossi's scattering power in water, rad² per mm, for protons with this residual range in mm.
double water_scattering_power(double residual_range);

/// Moments after `length` mm in which the angle's variance grows evenly by `gain`.
BT_HOST_DEVICE PhaseSpace scattered(const PhaseSpace& before, float length, float gain) {
    const PhaseSpace free = before.drifted(length);
    return {free.position_variance + gain * length * length * (1 / 3.0f),
            free.covariance + gain * length * 0.5f, free.angle_variance + gain};
}

/// What a ray has crossed on its way to a point, whatever the protons' energy.
struct RayPoint {
    float depth;        ///< water-equivalent, mm
    float lever;        ///< ∫ scattering power × (distance to the point)² along the ray, mm³
    float lever_depth;  ///< the water-equivalent depth upstream, averaged with that integrand, mm
};

/// Accumulates a RayPoint, step by step.
class RayIntegrator {
  public:
    RayIntegrator() = default;
    BT_HOST_DEVICE explicit RayIntegrator(float depth) : depth_(depth) {}

    BT_HOST_DEVICE void advance(float length, Material mean) {
        const float gain = mean.scattering_power * length;
        const float loss = mean.stopping_power * length;
        lever_ = scattered(lever_, length, gain);
        lever_times_depth_ = scattered(lever_times_depth_, length, gain * (depth_ + 0.5f * loss));
        mass_moment_ += length * (mass_ + 0.5f * loss);
        mass_ += loss;
        depth_ += loss;
    }

    BT_HOST_DEVICE float depth() const { return depth_; }
    /// ∫ stopping power × distance to the point along the ray, mm².
    BT_HOST_DEVICE float mass_moment() const { return mass_moment_; }

    BT_HOST_DEVICE RayPoint point() const {
        const float lever = lever_.position_variance;
        return {depth_, lever, quotient(lever_times_depth_.position_variance, lever + 1e-6f)};
    }

  private:
    float depth_ = 0;
    float mass_ = 0;
    float mass_moment_ = 0;
    PhaseSpace lever_;
    PhaseSpace lever_times_depth_;
};

/// Multiple Coulomb scattering of one energy layer in the patient.
///
/// Scattering power is nearly inversely proportional to residual range (Øverås). So the Fermi-Eyges integral
/// is a ray's lever times the scattering power at one effective depth, and one trace serves all layers.
struct LayerScattering {
    float range;        ///< on entering the patient, mm of water
    float coefficient;  ///< scattering power times residual range, rad²

    /// Lateral variance per unit of lever, 1/mm.
    BT_HOST_DEVICE float per_lever(float depth, float lever_depth) const {
        // The second term stands for the spread of depths about their mean; with it the integral is exact
        // in water at both ends of the range. The bounds keep it tame for protons that have stopped.
        const float effective_depth = lever_depth * (1 + at_most(depth, range) * quotient(1, 3 * range));
        return quotient(coefficient, at_least(range - effective_depth, 0.15f * range));
    }

    /// Lateral variance on each axis, mm².
    BT_HOST_DEVICE float variance(const RayPoint& point) const {
        return point.lever * per_lever(point.depth, point.lever_depth);
    }
};

LayerScattering layer_scattering(double range);

}  // namespace braggtrace

#pragma once

// Stage 1: what each ray crosses.

#include "kernels/stages/views.hpp"

namespace braggtrace {

/// Where in the CT a ray's step from a plane to the next takes one of its samples.
BT_HOST_DEVICE Point sample_place(const Fan& fan, int column, int row, int plane, int sample) {
    const FanGeometry& geometry = fan.geometry;
    const float along = quotient(static_cast<float>(sample) + 0.5f, static_cast<float>(fan.samples_per_step));
    return fan.patient_index_from_fan(
        geometry.position(column, row, geometry.plane_z(plane) + along * geometry.step));
}

/// Adds a sample to the mean material of its step.
BT_HOST_DEVICE Material add_sample(const Fan& fan, Material mean, Material sample) {
    return {mean.stopping_power + fan.sample_weights.stopping_power * sample.stopping_power,
            mean.scattering_power + fan.sample_weights.scattering_power * sample.scattering_power};
}

/// Follows one ray from plane to plane.
class RayTracer {
  public:
    RayTracer() = default;
    BT_HOST_DEVICE RayTracer(const Fan& fan, int column, int row)
        : path_(fan.geometry.step * fan.geometry.obliquity(column, row)),
          reach_(fan.reach),
          integrator_((fan.air_depth + fan.shifter_depth) * fan.geometry.obliquity(column, row) -
                      fan.shifter_depth) {}

    /// Once all protons have stopped, the ray goes on as if in water, and its steps need not be sampled. The
    /// change takes a millimetre, so that nothing hangs on rounding.
    BT_HOST_DEVICE bool is_spent() const { return integrator_.depth() > reach_ + 1; }

    BT_HOST_DEVICE void advance(Material step) {
        integrator_.advance(path_,
                            mix(Material{1, 1}, step, clamped(reach_ + 1 - integrator_.depth(), 0, 1)));
    }

    BT_HOST_DEVICE void store(const Fan& fan, const TraceArrays& trace, int ray, int plane) const {
        const std::size_t cell = fan.cell(ray, plane);
        const RayPoint point = integrator_.point();
        trace.depth[cell] = point.depth;
        trace.lever[cell] = point.lever;
        trace.lever_depth[cell] = point.lever_depth;
        if (plane % planes_per_interval == 0)
            trace.mass_moments(fan, plane / planes_per_interval)[ray] = integrator_.mass_moment();
    }

  private:
    float path_ = 0;
    float reach_ = 0;
    RayIntegrator integrator_;
};

}  // namespace braggtrace

#pragma once

// Stage 1: what each ray crosses.

#include "kernels/stages/views.hpp"

namespace braggtrace {

/// The mean material along a ray from a plane to the next.
BT_HOST_DEVICE Material sample_step(const PatientView& patient, const Fan& fan, int column, int row,
                                    int plane) {
    const FanGeometry& geometry = fan.geometry;
    const float weight = quotient(1, static_cast<float>(fan.samples_per_step));
    Material mean{};
    for (int sample = 0; sample < fan.samples_per_step; ++sample) {
        const float z =
            geometry.plane_z(plane) + (static_cast<float>(sample) + 0.5f) * weight * geometry.step;
        const Material material =
            patient.sample(fan.patient_index_from_fan(geometry.position(column, row, z)));
        mean.stopping_power += weight * material.stopping_power;
        mean.scattering_power += weight * material.scattering_power;
    }
    mean.stopping_power *= fan.stopping_power_scale;
    return mean;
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

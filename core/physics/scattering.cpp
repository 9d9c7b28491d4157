#include "core/physics/scattering.hpp"

#include "core/physics/water.hpp"

namespace braggtrace {

double water_scattering_power(double residual_range) {
    constexpr double proton_mass = 938.272;      // MeV
    constexpr double scattering_energy = 12.94;  // MeV, as the cores of the water tables have it
    constexpr double radiation_length = 10 * water_radiation_length;  // mm
    const double energy = water_energy(residual_range);
    const double momentum_times_speed = energy * (energy + 2 * proton_mass) / (energy + proton_mass);
    return std::pow(scattering_energy / momentum_times_speed, 2) / radiation_length;
}

LayerScattering layer_scattering(double range) {
    // The product drifts as residual range to the power −0.08. At the end of the track, the mean residual
    // range of the scattering that matters is two thirds of the whole.
    const double typical = range * 2 / 3;
    return {static_cast<float>(range), static_cast<float>(water_scattering_power(typical) * typical)};
}

}  // namespace braggtrace

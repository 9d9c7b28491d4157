#pragma once

#include <vector>

#include "core/physics/material.hpp"

namespace braggtrace {

struct CalibrationPoint {
    double hu = 0;
    double stopping_power = 0;  ///< relative to water
    double density = 0;         ///< g/cm³
};

/// A scanner's curve from CT number to material.
struct Calibration {
    /// At least two, in order of CT number. Two at one CT number make a step.
    std::vector<CalibrationPoint> points;

    /// Linear between the points, and the nearest point beyond them.
    Material material(double hu) const;
    /// The material of each whole CT number from `first_hu` to the curve's last.
    std::vector<Material> materials(int first_hu) const;
};

/// The density of human tissue with this relative stopping power, g/cm³.
double tissue_density(double stopping_power);
/// The relative stopping power of human tissue with this density.
double tissue_stopping_power(double density);

/// Stopping power over water's at 100 MeV, from the electron density over water's and the mean excitation
/// energy in eV.
double bethe_stopping_power(double electron_density, double excitation_energy);

/// A material of which no more is known than this. It scatters as tissue of that density does.
Material tissue_like_material(double stopping_power, double density);

}  // namespace braggtrace

#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/field.hpp"
#include "core/plan.hpp"

namespace braggtrace {

/// One Gaussian of a spot along one axis, at the nozzle exit.
struct SpotOptics {
    double sigma = 0;       ///< mm
    double divergence = 0;  ///< rad
    double correlation = 0;
};

struct MachineGaussian {
    double weight = 0;
    SpotOptics x;
    SpotOptics y;
};

/// The beam at one nominal energy.
struct MachineEnergy {
    double nominal = 0;         ///< MeV
    double mean = 0;            ///< at the nozzle exit, MeV
    double spread_percent = 0;  ///< σ, in per cent of the nominal energy
    double protons_per_mu = 0;
    std::array<MachineGaussian, 2> gaussians;
};

struct MachineShifter {
    std::string id;
    ShifterMaterial material = ShifterMaterial::lexan;
    double density = 1.2;                    ///< g/cm³
    std::optional<double> water_equivalent;  ///< mm
    std::optional<double> distance;          ///< from the isocentre up to its downstream face, mm
};

/// A model of a beam line.
struct Machine {
    double nozzle_distance = 0;  ///< from the isocentre, mm
    /// From the isocentre up to the X and Y scanning magnets, mm.
    Eigen::Vector2d source_distances = Eigen::Vector2d::Zero();
    std::vector<MachineShifter> shifters;
    /// At least one, in rising order of nominal energy.
    std::vector<MachineEnergy> energies;

    /// Linear between the rows, and the nearest row beyond them.
    MachineEnergy at(double nominal_energy) const;
    /// Null if there is none. Letter case does not count.
    const MachineShifter* find_shifter(std::string_view id) const;
};

/// The beam as the machine delivers it over all fractions. The beam must be complete, with its position,
/// isocentre and each shifter's thickness and distance: io/beam_checks.hpp sees to that. A shifter that the
/// machine does not know is Lexan.
Field make_field(const Beam& beam, const Machine& machine);
/// One of its layers. This needs neither the position nor the isocentre.
FieldLayer make_field_layer(const Layer& layer, const Beam& beam, const Machine& machine);

}  // namespace braggtrace

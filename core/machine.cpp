#include "core/machine.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

namespace braggtrace {
namespace {

SpotOptics blend_optics(const SpotOptics& a, const SpotOptics& b, double t) {
    return {std::lerp(a.sigma, b.sigma, t), std::lerp(a.divergence, b.divergence, t),
            std::lerp(a.correlation, b.correlation, t)};
}

MachineGaussian blend_gaussians(const MachineGaussian& a, const MachineGaussian& b, double t) {
    // A Gaussian without weight has no shape worth blending in: files fill its columns with zeros.
    const double shape = a.weight > 0 && b.weight > 0 ? t : static_cast<double>(b.weight > 0);
    return {std::lerp(a.weight, b.weight, t), blend_optics(a.x, b.x, shape), blend_optics(a.y, b.y, shape)};
}

PhaseSpace moments_of(const SpotOptics& optics) {
    return {static_cast<float>(optics.sigma * optics.sigma),
            static_cast<float>(optics.correlation * optics.sigma * optics.divergence),
            static_cast<float>(optics.divergence * optics.divergence)};
}

Slab make_slab(const PlanShifter& shifter, const Machine& machine) {
    Slab slab{.water_equivalent = shifter.water_equivalent.value(), .distance = shifter.distance.value()};
    if (const MachineShifter* known = machine.find_shifter(shifter.id)) {
        slab.material = known->material;
        slab.density = known->density;
    }
    return slab;
}

}  // namespace

MachineEnergy Machine::at(double nominal_energy) const {
    const auto above = std::ranges::upper_bound(energies, nominal_energy, {}, &MachineEnergy::nominal);
    if (above == energies.begin()) return energies.front();
    if (above == energies.end()) return energies.back();
    const MachineEnergy& a = *(above - 1);
    const MachineEnergy& b = *above;
    const double t = (nominal_energy - a.nominal) / (b.nominal - a.nominal);
    return {nominal_energy,
            std::lerp(a.mean, b.mean, t),
            std::lerp(a.spread_percent, b.spread_percent, t),
            std::lerp(a.protons_per_mu, b.protons_per_mu, t),
            {blend_gaussians(a.gaussians[0], b.gaussians[0], t),
             blend_gaussians(a.gaussians[1], b.gaussians[1], t)}};
}

const MachineShifter* Machine::find_shifter(std::string_view id) const {
    const auto lower = [](unsigned char letter) { return std::tolower(letter); };
    const auto found = std::ranges::find_if(shifters, [&](const MachineShifter& shifter) {
        return std::ranges::equal(shifter.id, id, {}, lower, lower);
    });
    return found == shifters.end() ? nullptr : &*found;
}

FieldLayer make_field_layer(const Layer& layer, const Beam& beam, const Machine& machine) {
    const MachineEnergy row = machine.at(layer.energy);
    FieldLayer result;
    result.energy = row.mean;
    result.energy_sigma = row.spread_percent / 100 * layer.energy;

    const double total_weight = row.gaussians[0].weight + row.gaussians[1].weight;
    std::ranges::transform(row.gaussians, result.gaussians.begin(), [&](const MachineGaussian& gaussian) {
        const MachineGaussian& shape = gaussian.weight > 0 ? gaussian : row.gaussians[0];
        return SpotGaussian{gaussian.weight / total_weight, moments_of(shape.x), moments_of(shape.y)};
    });
    for (const PlanShifter& shifter : layer.shifters) result.slabs.push_back(make_slab(shifter, machine));

    const double protons =
        beam.total_meterset() * (beam.unit == MetersetUnit::protons ? 1 : row.protons_per_mu);
    result.spots.reserve(layer.spots.size());
    for (const PlanSpot& spot : layer.spots) {
        result.spots.push_back({spot.x, spot.y, static_cast<float>(spot.share * protons)});
    }
    return result;
}

Field make_field(const Beam& beam, const Machine& machine) {
    Field field;
    field.patient_from_gantry =
        patient_from_gantry(beam.angles, beam.position.value(), beam.isocentre.value());
    field.source_distances = machine.source_distances;
    field.nozzle_distance = machine.nozzle_distance;
    field.blocks = beam.blocks;
    field.layers.reserve(beam.layers.size());
    for (const Layer& layer : beam.layers) field.layers.push_back(make_field_layer(layer, beam, machine));
    return field;
}

}  // namespace braggtrace

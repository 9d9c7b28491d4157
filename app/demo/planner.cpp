#include "app/demo/planner.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/analysis/sampling.hpp"
#include "core/physics/water.hpp"

namespace braggtrace {
namespace {

constexpr double spot_pitch = 6;     ///< mm
constexpr double layer_pitch = 3;    ///< mm of water
constexpr double target_margin = 9;  ///< mm
/// A Bragg peak lies about this far short of R80 at these energies, mm of water.
constexpr double peak_to_range = 1.2;

/// A spot, and the point of the target that it answers for: the one nearest to its Bragg peak.
struct AimedSpot {
    int layer;
    Eigen::Vector2f place;
    Eigen::Vector3d aim;
    double meterset = 1;
};

double stopping_power_at(const Patient& patient, const Eigen::Vector3d& index) {
    const Eigen::Vector3i voxel = index.array().round().cast<int>();
    if (!covers(patient.codes.grid, voxel.cast<float>())) return air_stopping_power;
    return patient.material(patient.codes(voxel.x(), voxel.y(), voxel.z())).stopping_power;
}

/// Follows one spot position from the nozzle, and adds a spot for each layer that peaks in the target.
void aim_spots(const Planner& planner, const Eigen::Isometry3d& patient_from_beam,
               const Eigen::Vector2d& place, std::vector<AimedSpot>& spots) {
    constexpr double step = 0.5;
    const Eigen::Affine3d index_from_patient = planner.patient->codes.grid.index_from_patient();
    double range = peak_to_range;
    const std::size_t first = spots.size();
    for (int n = static_cast<int>(planner.machine->nozzle_distance / step); n > -100; --n) {
        const double height = n * step;
        const Eigen::Array2d across =
            place.array() * (1 - height / planner.machine->source_distances.array());
        const Eigen::Vector3d point = patient_from_beam * Eigen::Vector3d(across.x(), across.y(), height);
        const auto layer = static_cast<int>(range / layer_pitch) + 1;
        range += step * stopping_power_at(*planner.patient, index_from_patient * point);
        if (range >= layer * layer_pitch && planner.target.distance(point) < target_margin) {
            const auto& [centre, radii] = planner.target;
            const double level = std::max((point - centre).cwiseQuotient(radii).norm(), 1.0);
            spots.push_back({layer, place.cast<float>(), centre + (point - centre) / level});
        }
    }
    // The weights of a spread-out Bragg peak for ranges that grow as energy to the power 1.77.
    for (std::size_t n = first; n < spots.size(); ++n) {
        const auto from_end = static_cast<double>(spots.size() - n);
        spots[n].meterset = std::pow(from_end, 1 - 1 / 1.77) - std::pow(from_end - 1, 1 - 1 / 1.77);
    }
}

void set_spots(Beam& beam, const std::vector<AimedSpot>& spots) {
    double total = 0;
    for (const AimedSpot& spot : spots) total += spot.meterset;
    std::map<int, Layer, std::greater<>> layers;
    for (const AimedSpot& spot : spots) {
        layers[spot.layer].spots.push_back({spot.place.x(), spot.place.y(), spot.meterset / total});
    }
    beam.layers.clear();
    for (auto& [number, layer] : layers) {
        layer.energy = std::round(10 * water_energy(number * layer_pitch)) / 10;
        beam.layers.push_back(std::move(layer));
    }
    beam.prescriptions.front().meterset = total;
}

}  // namespace

Volume<float> Planner::dose_of(const Beam& beam, const Grid& grid) const {
    const Field field = make_field(beam, *machine);
    Volume<float> dose(grid);
    engine->calculate({patient, {&field, 1}, grid}, dose.values, {});
    return dose;
}

Beam Planner::plan_beam(int number, const std::string& name, const BeamAngles& angles, double gray) const {
    Beam beam;
    beam.number = number;
    beam.name = name;
    beam.machine_name = "generic";
    beam.position = PatientPosition::hfs;
    beam.isocentre = target.centre;
    beam.angles = angles;
    beam.source_distances = machine->source_distances;
    beam.prescriptions.emplace_back().fractions = fractions;

    const double reach = target.radii.maxCoeff() + target_margin;
    const auto half = static_cast<int>(reach / spot_pitch) + 1;
    const Eigen::Isometry3d frame = patient_from_gantry(angles, *beam.position, target.centre);
    std::vector<AimedSpot> spots;
    for (int j = -half; j <= half; ++j) {
        for (int i = -half; i <= half; ++i)
            aim_spots(*this, frame, spot_pitch * Eigen::Vector2d(i, j), spots);
    }

    // Each round scales every spot by what its own point lacks, which converges as Richardson-Lucy does.
    const Grid around{Eigen::Vector3i::Constant(2 * static_cast<int>(reach) + 3),
                      target.centre.array() - reach - 1};
    for (int round = 0; round < 5; ++round) {
        set_spots(beam, spots);
        const Volume<float> dose = dose_of(beam, around);
        for (AimedSpot& spot : spots) spot.meterset *= gray / sample_at(dose, spot.aim);
    }
    set_spots(beam, spots);
    return beam;
}

}  // namespace braggtrace

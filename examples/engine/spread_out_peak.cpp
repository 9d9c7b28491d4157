// The engine inside a small optimiser: it weights the energy layers of a field until their dose is flat from
// 70 to 100 mm deep in water.

#include <fmt/format.h>

#include "core/errors.hpp"
#include "kernels/engine.hpp"

namespace {

using namespace braggtrace;

constexpr double wanted_dose = 2;  // Gy
constexpr int shallowest = 70;     // mm
constexpr int deepest = 100;

/// 160 mm of water around the isocentre, in voxels of 2 mm.
Patient water_cube() {
    const Grid grid{{80, 80, 80}, Eigen::Vector3d::Constant(-79), 2 * Eigen::Matrix3d::Identity()};
    Patient patient;
    patient.codes = Volume<std::int16_t>(grid, 0);
    patient.materials = {{1, 1}};
    patient.first_code = 0;
    return patient;
}

/// A square of spots, 4 mm wide and 5 mm apart.
FieldLayer square_layer(double energy) {
    const PhaseSpace optics{4 * 4, 0, 1e-5};
    FieldLayer layer{energy, 0.01 * energy, {{{1, optics, optics}}}, {}, {}};
    for (int row = -5; row <= 5; ++row) {
        for (int column = -5; column <= 5; ++column)
            layer.spots.push_back({5 * static_cast<float>(column), 5 * static_cast<float>(row), 1e7});
    }
    return layer;
}

std::unique_ptr<Engine> best_engine() {
    try {
        return make_cuda_engine(0);
    } catch (const SystemError&) {
        return make_cpu_engine();
    }
}

}  // namespace

int main() {
    const Patient patient = water_cube();
    const std::unique_ptr<Engine> engine = best_engine();
    // The protons travel along −z, and enter at z = 80. The dose is wanted on their axis, every millimetre.
    Field field;
    field.source_distances = {2000, 2000};
    field.nozzle_distance = 400;
    const Grid axis{{1, 1, deepest - shallowest + 1}, {0, 0, 80 - deepest}, Eigen::Matrix3d::Identity()};
    const auto dose_of = [&](std::vector<FieldLayer> layers) {
        field.layers = std::move(layers);
        Eigen::VectorXf dose(axis.size.z());
        engine->calculate({&patient, {&field, 1}, axis}, {dose.data(), axis.voxel_count()}, {});
        return dose;
    };

    std::vector<FieldLayer> layers;
    for (int energy = 96; energy <= 120; energy += 2) layers.push_back(square_layer(energy));
    Eigen::MatrixXf influence(axis.size.z(), layers.size());
    for (int i = 0; i < influence.cols(); ++i) influence.col(i) = dose_of({layers[i]});

    // Least squares by multiplicative updates, which keep the weights positive.
    Eigen::ArrayXf weights = Eigen::ArrayXf::Ones(influence.cols());
    const Eigen::ArrayXf pull = wanted_dose * influence.colwise().sum().transpose();
    for (int step = 0; step < 5000; ++step)
        weights *= pull / (influence.transpose() * (influence * weights.matrix())).array();
    for (int i = 0; i < weights.size(); ++i) {
        for (Spot& spot : layers[i].spots) spot.protons *= weights[i];
    }

    const Eigen::VectorXf dose = dose_of(layers);
    fmt::print("{}: {:.3f} to {:.3f} Gy from {} to {} mm deep\n", engine->device(), dose.minCoeff(),
               dose.maxCoeff(), shallowest, deepest);
    return (dose.array() / wanted_dose - 1).abs().maxCoeff() < 0.02 ? 0 : 1;
}

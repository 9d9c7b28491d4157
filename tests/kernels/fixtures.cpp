#include "tests/kernels/fixtures.hpp"

#include "tests/support/files.hpp"
#include "tests/support/program.hpp"

namespace braggtrace::test {

Grid axial_grid(const Eigen::Vector3i& size, const Eigen::Vector3d& spacing, double first_z) {
    Grid grid{size, -0.5 * (size.cast<double>().array() - 1) * spacing.array(), spacing.asDiagonal()};
    grid.origin.z() = first_z;
    return grid;
}

Patient water_tank(double width, double depth, double voxel) {
    const Eigen::Vector3i size = (Eigen::Array3d(width, width, depth) / voxel).ceil().cast<int>();
    return {{axial_grid(size, Eigen::Vector3d::Constant(voxel), voxel / 2), tank_water},
            {{air_stopping_power, 0.001f}, {0.25f, 0.25f}, {1, 1}, {1.6f, 2.4f}},
            tank_air};
}

void fill_box(Patient& patient, const Eigen::Vector3d& from, const Eigen::Vector3d& to, TankCode code) {
    const Grid& grid = patient.codes.grid;
    const Eigen::AlignedBox3d box(grid.index_from_patient() * from, grid.index_from_patient() * to);
    const Eigen::Vector3i first = box.min().array().ceil().cast<int>().max(0);
    const Eigen::Vector3i last = box.max().array().floor().cast<int>().min(grid.size.array() - 1);
    for (int k = first.z(); k <= last.z(); ++k)
        for (int j = first.y(); j <= last.y(); ++j)
            for (int i = first.x(); i <= last.x(); ++i) patient.codes(i, j, k) = code;
}

Field ideal_field(double energy, float sigma, std::vector<Spot> spots) {
    const PhaseSpace parallel{sigma * sigma, 0, 0};
    Field field;
    field.patient_from_gantry.linear() = Eigen::Vector3d(1, -1, -1).asDiagonal();
    field.source_distances = {1e9, 1e9};
    field.nozzle_distance = 1;
    field.layers.push_back({energy, 0, {{{1, parallel, parallel}, {}}}, {}, std::move(spots)});
    return field;
}

std::vector<Spot> square_of_spots(double side, double pitch) {
    const auto count = std::lround(side / pitch);
    const auto place = [&](long index) {
        return static_cast<float>((static_cast<double>(index) + 0.5) * pitch - side / 2);
    };
    std::vector<Spot> spots;
    spots.reserve(count * count);
    for (long index = 0; index < count * count; ++index)
        spots.push_back({place(index % count), place(index / count), 1});
    return spots;
}

Field clinical_field(double side, std::initializer_list<double> energies) {
    Field field = ideal_field(0, 0, {});
    field.patient_from_gantry.translation().z() = 50;
    field.source_distances = {2000, 2500};
    field.nozzle_distance = 450;
    field.layers.clear();
    const SpotGaussian narrow{0.95, {9, 0.002f, 1e-5f}, {12, 0.003f, 1.5e-5f}};
    const SpotGaussian wide{0.05, {150, 0.02f, 2e-4f}, {120, 0.02f, 2e-4f}};
    for (const double energy : energies)
        field.layers.push_back({energy, 0.008 * energy, {narrow, wide}, {}, square_of_spots(side, 5)});
    for (FieldLayer& layer : field.layers)
        for (Spot& spot : layer.spots) spot.protons = 1e8f * (1.5f + std::sin(spot.x + 2 * spot.y));
    return field;
}

Volume<float> dose_of(Engine& engine, const Patient& patient, const std::vector<Field>& fields,
                      const Grid& grid) {
    Volume<float> dose(grid, std::nanf(""));
    engine.calculate({&patient, fields, grid}, dose.values, {});
    return dose;
}

Eigen::Map<const Eigen::ArrayXf> as_array(const Volume<float>& volume) {
    return {volume.values.data(), std::ssize(volume.values)};
}

double relative_difference(const Volume<float>& dose, const Volume<float>& reference) {
    return (as_array(dose) - as_array(reference)).abs().maxCoeff<Eigen::PropagateNaN>() /
           as_array(reference).maxCoeff();
}

const std::vector<MonteCarloTable>& monte_carlo_tables() {
    static const std::vector<MonteCarloTable> tables = [] {
        const ScratchFolder folder;
        REQUIRE(run({"tar", "-C", folder.path(), "-xf", source_folder() / "data/water_tables.tar.xz"})
                    .exit_code == 0);
        return read_monte_carlo_tables(folder / "water_tables");
    }();
    return tables;
}

}  // namespace braggtrace::test

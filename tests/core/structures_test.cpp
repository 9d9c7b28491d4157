#include "core/structures.hpp"

#include <random>

#include "core/calibration.hpp"
#include "core/patient_setup.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/images.hpp"

namespace braggtrace::test {
namespace {

Volume<std::uint8_t> rasterised(const Structure& structure, const Grid& grid) {
    Volume<std::uint8_t> mask(grid, 0);
    for (int k = 0; k < grid.size.z(); ++k)
        for (const VoxelRun& run : rasterise_slice(structure, grid, k))
            for (int i = run.begin; i < run.end; ++i) ++mask(i, run.row, k);
    return mask;
}

Structure overriding(Structure structure, double stopping_power) {
    structure.material = MaterialOverride{stopping_power, std::nullopt, ""};
    return structure;
}

/// 20 mm around the origin, in voxels of 1 mm.
Grid small_cube_grid() {
    return {Eigen::Vector3i::Constant(20), Eigen::Vector3d::Constant(-9.5)};
}

/// Through the whole patient along y, in mm of water.
double water_thickness_at(const Patient& patient, double x) {
    const Grid& grid = patient.codes.grid;
    const Eigen::Vector3i voxel =
        (grid.index_from_patient() * Eigen::Vector3d(x, 0, 0)).array().round().cast<int>();
    double sum = 0;
    for (int j = 0; j < grid.size.y(); ++j)
        sum += patient.material(patient.codes(voxel.x(), j, voxel.z())).stopping_power * grid.spacing().y();
    return sum;
}

Calibration linear_calibration() {
    return {{{-1024, 0, 0}, {0, 1, 1}, {3072, 4, 4}}};
}

}  // namespace

TEST_CASE("a hollow prism is rasterised right on any grid") {
    const Outline keyhole = {{-6, -5}, {6, -5}, {6, 0}, {2, 0}, {2, -3}, {-2, -3},
                             {-2, 3},  {2, 3},  {2, 0}, {6, 0}, {6, 5},  {-6, 5}};
    const std::vector<Outline> nested = {rectangle(-2, 2, -3, 3), rectangle(-6, 6, -5, 5)};
    const Structure hollow =
        prism("", "", GENERATE(true, false) ? std::vector<Outline>{keyhole} : nested, -3, 2, 4);
    std::mt19937 random(7);
    std::uniform_real_distribution<double> any(-1, 1);
    for (int trial = 0; trial < 12; ++trial) {
        Grid grid{{17, 18, 19}, {}, Eigen::Vector3d(0.9, -1.1, 1.3).asDiagonal()};
        // The first three have their rows, columns and slices across the contours in turn.
        for (int turn = 0; turn < trial % 3; ++turn) grid.steps = grid.steps({1, 2, 0}, Eigen::all).eval();
        if (trial >= 3)
            grid.steps = Eigen::Quaterniond(any(random), any(random), any(random), any(random)).normalized() *
                         grid.steps;
        grid.origin = grid.steps * Eigen::Vector3d(any(random) - 8, any(random) - 9, any(random) - 9);
        const Volume<std::uint8_t> mask = rasterised(hollow, grid);
        int wrong = 0;
        for (int n = 0; n < std::ssize(mask.values); ++n) {
            const Eigen::Vector3i index(n % 17, n / 17 % 18, n / (17 * 18));
            const Eigen::Array3d p = (grid.origin + grid.steps * index.cast<double>()).cwiseAbs();
            const bool inside = (p < Eigen::Array3d(6, 5, 4)).all() && (p.x() > 2 || p.y() > 3);
            wrong += mask.values[n] != (inside ? 1 : 0) ? 1 : 0;
        }
        CAPTURE(trial);
        CHECK(wrong == 0);
    }
}

TEST_CASE("a contour through voxel centres holds the same ones whichever way the grid runs") {
    const Structure box = prism("", "", {rectangle(-2.5, 2.5, -1.5, 1.5)}, -0.5, 2, 2);
    const Grid grid = small_cube_grid();
    Buffer<std::uint8_t> mirrored = rasterised(box, {grid.size, -grid.origin, -grid.steps}).values;
    std::ranges::reverse(mirrored);
    CHECK(std::ranges::count(mirrored, 1) == 5 * 3 * 4);
    CHECK(mirrored == rasterised(box, grid).values);
}

TEST_CASE("a structure in two pieces is not joined, but a body with a lost plane is") {
    const std::string type = GENERATE("ORGAN", "EXTERNAL");
    Structure structure = prism("", type, {rectangle(0, 1, 0, 1)}, 0, 2, 7);
    structure.planes.erase(structure.planes.begin() + 3);
    assign_slabs({&structure, 1});
    CHECK_THAT(enclosed_volume(structure), WithinRel(type == "ORGAN" ? 12.0 : 14.0, 1e-9));
}

TEST_CASE("a structure drawn on coarser planes than the body is solid") {
    const auto [step, count] = GENERATE(std::pair(20.0, 3), std::pair(6.0, 2));
    std::array structures = {prism("", "EXTERNAL", {rectangle(0, 1, 0, 1)}, 0, 1, 50),
                             prism("", "ORGAN", {rectangle(0, 1, 0, 1)}, 0, step, count)};
    assign_slabs(structures);
    CHECK_THAT(enclosed_volume(structures[1]), WithinRel(step * count, 1e-9));
}

TEST_CASE("structures make the patient") {
    const std::vector<Structure> structures = {
        overriding(prism("Screw", "ORGAN", {rectangle(0, 2, 0, 2)}, -1, 2, 2), 3),
        prism("Body", "EXTERNAL", {rectangle(-6, 6, -6, 6)}, -7, 2, 8),
        overriding(prism("Artefact", "AVOIDANCE", {rectangle(-2, 9, -2, 4)}, -1, 2, 2), 1.1),
        overriding(prism("Couch", "SUPPORT", {rectangle(-9, 9, 7, 9)}, -7, 2, 8), 0.5),
        prism("Mask", "FIXATION", {rectangle(-9, 9, -8, -7)}, -7, 2, 8)};
    const Calibration calibration{{{-1024, 0.001, 0.001}, {0, 1, 1}, {1000, 2, 2}}};
    Volume<std::int16_t> hu(small_cube_grid(), 500);
    const std::int16_t* const memory = hu.values.data();
    const PreparedPatient prepared = prepare_patient(std::move(hu), calibration, structures);
    const Patient& patient = prepared.patient;
    const auto stopping_power_at = [&](int x, int y, int z) {
        return patient.material(patient.codes(x + 10, y + 10, z + 10)).stopping_power;
    };
    CHECK(patient.codes.values.data() == memory);
    CHECK(stopping_power_at(-4, -4, 0) == 1.5f);
    CHECK(stopping_power_at(1, 1, 0) == 3.f);
    CHECK(stopping_power_at(4, 1, 0) == 1.1f);
    CHECK(stopping_power_at(7, 1, 0) < 0.002f);
    CHECK(stopping_power_at(0, 0, 9) < 0.002f);
    CHECK(stopping_power_at(0, 8, 0) == 0.5f);
    CHECK(stopping_power_at(0, -8, 0) == 1.5f);
    REQUIRE(prepared.overrides.size() == 3);
    CHECK(prepared.overrides.back().structure == "Screw");
    CHECK_THAT(prepared.overrides.back().volume, WithinRel(0.016, 1e-6));

    Volume<float> dose(small_cube_grid(), 1.f);
    zero_outside_external(structures, dose.grid, dose.values);
    CHECK(std::ranges::count(dose.values, 1.f) == 12 * 12 * 16);

    // On this grid the body's two faces along x cut through voxels.
    Volume<float> shifted(small_cube_grid(), 1.f);
    shifted.grid.origin.x() += 0.25;
    zero_outside_external(structures, shifted.grid, shifted.values);
    CHECK(std::ranges::count(shifted.values, 1.f) == 13 * 12 * 16);
}

TEST_CASE("a couch beyond the CT's box is part of the patient") {
    const std::array structures = {
        overriding(prism("Couch", "SUPPORT", {rectangle(-12, 12, 15, 18)}, -7, 2, 8), 0.5)};
    const Calibration calibration{{{-1024, 0.001, 0.001}, {0, 1, 1}}};
    const Patient patient = prepare_patient({small_cube_grid(), 0}, calibration, structures).patient;
    CHECK(same_grid(patient.codes.grid, {{24, 28, 20}, {-11.5, -9.5, -9.5}}));
    CHECK(patient.imaged.min() == Eigen::Vector3i(2, 0, 0));
    CHECK(patient.imaged.max() == Eigen::Vector3i(21, 19, 19));
    CHECK(patient.codes(2, 0, 0) == 0);
    CHECK(std::ranges::count(patient.codes.values, 0) == 20 * 20 * 20);
    CHECK(std::ranges::count(patient.codes.values, patient.codes(0, 27, 10)) == 24 * 3 * 16);
}

TEST_CASE("a hollow couch has its true thickness wherever it lies among the voxels") {
    const double top = 7 + GENERATE(0.0, 0.13, 0.3, 0.5, 0.77, 0.9);
    const double wall = GENERATE(0.6, 1.5);
    const Outline outer = rectangle(-12, 12, top, top + 10);
    const Outline inner = rectangle(-10, 10, top + wall, top + 10 - wall);
    // Planning systems draw the shell as a ring, or solid with its filling on top.
    const std::vector<Outline> shell =
        GENERATE(true, false) ? std::vector{outer, inner} : std::vector<Outline>(1, outer);
    const std::array structures = {prism("Body", "EXTERNAL", {rectangle(-6, 6, -6, 6)}, -7, 2, 8),
                                   overriding(prism("Shell", "SUPPORT", shell, -7, 2, 8), 1.5),
                                   overriding(prism("Foam", "SUPPORT", {inner}, -7, 2, 8), 0.3)};
    const Patient patient = prepare_patient({small_cube_grid(), 0}, linear_calibration(), structures).patient;
    CHECK_THAT(water_thickness_at(patient, 0.5),
               WithinAbs(12 + 2 * wall * 1.5 + (10 - 2 * wall) * 0.3, 0.15));
}

TEST_CASE("a bolus leaves no gap at the skin, and a thin plate within the body counts") {
    const double skin = -4 - GENERATE(0.1, 0.45, 0.55);
    const std::array structures = {
        prism("Body", "EXTERNAL", {rectangle(-6, 6, skin, 6)}, -7, 2, 8),
        overriding(prism("Bolus", "BOLUS", {rectangle(-6, 6, skin - 3, skin)}, -7, 2, 8), 1),
        overriding(prism("Mesh", "ORGAN", {rectangle(-4, 4, 0.6, 1.4)}, -7, 2, 8), 3)};
    Volume<std::int16_t> hu(small_cube_grid(), 0);
    hu(7, 10, 10) = metal_hu;
    const PreparedPatient prepared = prepare_patient(hu, linear_calibration(), structures);
    CHECK_THAT(water_thickness_at(prepared.patient, 0.5), WithinAbs(6 - skin + 3 + 0.8 * (3 - 1), 0.1));
    CHECK(prepared.overrides.size() == 2);
    CHECK(prepared.patient.codes(7, 10, 10) == metal_hu);
}

TEST_CASE("an override that the external contour turns into air is not listed as applied") {
    const std::array structures = {
        prism("Body", "EXTERNAL", {rectangle(-6, 6, -6, 2)}, -7, 2, 8),
        overriding(prism("Couch", "CONTROL", {rectangle(-9, 9, 3, 9)}, -7, 2, 8), 1)};
    const PreparedPatient prepared =
        prepare_patient({small_cube_grid(), 0}, linear_calibration(), structures);
    CHECK(prepared.overrides.empty());
    CHECK_THAT(prepared.notes.at(0), contains_text("\"Couch\" has no effect") && contains_text("SUPPORT"));
}

}  // namespace braggtrace::test

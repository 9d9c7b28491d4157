// Divergence, air, range shifters and blocks, against closed forms.

#include <numbers>

#include "core/physics/scattering.hpp"
#include "core/physics/water.hpp"
#include "tests/kernels/fixtures.hpp"

namespace braggtrace::test {
namespace {

struct ProfileMoments {
    double centre;
    double variance;
};

/// Of a Gaussian, from a line of doses within about two sigmas of its top, where halo does not count.
ProfileMoments fit_gaussian(const Volume<float>& line, int axis) {
    const Eigen::ArrayXd doses = as_array(line).cast<double>();
    const Eigen::ArrayXd x =
        Eigen::ArrayXd::LinSpaced(doses.size(), 0, static_cast<double>(doses.size() - 1)) *
            line.grid.steps(axis, axis) +
        line.grid.origin[axis];
    const Eigen::ArrayXd weights = (doses > 0.2 * doses.maxCoeff()).select(doses / doses.maxCoeff(), 0);
    Eigen::MatrixXd powers(doses.size(), 3);
    powers << weights, weights * x, weights * x.square();
    const Eigen::Vector3d parabola = powers.householderQr().solve((weights * (doses + 1e-30).log()).matrix());
    return {-parabola[1] / (2 * parabola[2]), -1 / (2 * parabola[2])};
}

double range_on_axis(Engine& engine, const Field& field) {
    constexpr double step = 0.1;
    const Volume<float> dose =
        dose_of(engine, water_tank(200, 200), {field}, axial_grid({1, 1, 1900}, {1, 1, step}, 0));
    return distal_80(as_array(dose).cast<double>()) * step;
}

TEST_ON_BOTH_BACKENDS(check_optics, "a spot drifts with its phase space and each axis's source distance") {
    Field field = ideal_field(200, 0, {{60, -40, 1}});
    field.patient_from_gantry.translation().z() = 202;  // The dose is read 200 mm upstream of the isocentre.
    field.source_distances = {1000, 2000};
    field.nozzle_distance = 500;
    field.layers[0].gaussians[0] = {1, {16, 0.01f, 1e-4f}, {25, -0.01f, 2e-4f}};
    const Patient tank = water_tank(200, 20);

    const ProfileMoments x = fit_gaussian(dose_of(engine, tank, {field}, {{100, 1, 1}, {0, 36, 2}}), 0);
    CHECK_THAT(x.centre, WithinAbs(60 * 0.8, 0.02));
    CHECK_THAT(x.variance, WithinRel(16 + 2 * 0.01 * 300 + 1e-4 * 300 * 300, 0.01));
    const ProfileMoments y = fit_gaussian(dose_of(engine, tank, {field}, {{1, 100, 1}, {48, 0, 2}}), 1);
    CHECK_THAT(y.centre, WithinAbs(40 * 0.9, 0.02));
    CHECK_THAT(y.variance, WithinRel(25 - 2 * 0.01 * 300 + 2e-4 * 300 * 300, 0.01));
}

TEST_ON_BOTH_BACKENDS(check_faint_gaussian, "a faint, wide Gaussian adds its own height") {
    const Patient tank = water_tank(200, 20);
    const Grid point = axial_grid({1, 1, 1}, {1, 1, 1}, 2);
    const Field narrow = ideal_field(150, 5, {{0, 0, 1}});
    Field both = narrow;
    both.layers[0].gaussians[1] = {0.1, {400, 0, 0}, {400, 0, 0}};
    const double alone = dose_of(engine, tank, {narrow}, point).values[0];
    CHECK_THAT(dose_of(engine, tank, {both}, point).values[0] / alone - 1, WithinRel(0.1 * 25 / 400, 0.05));
}

TEST_ON_BOTH_BACKENDS(check_range_losses, "air and shifters shorten the range by their water equivalent") {
    Field field = ideal_field(150, 5, square_of_spots(150, 5));
    const double open = range_on_axis(engine, field);
    field.nozzle_distance = 500;
    CHECK_THAT(open - range_on_axis(engine, field), WithinAbs(500 * 0.00107, 0.1));
    field.layers[0].slabs = {{ShifterMaterial::water, 1, 30, 10}, {ShifterMaterial::water, 1, 20, 60}};
    CHECK_THAT(open - range_on_axis(engine, field), WithinAbs(450 * 0.00107 + 50, 0.1));
    field.layers[0].slabs[0].water_equivalent = 150;
    CHECK(as_array(dose_of(engine, water_tank(200, 50), {field}, axial_grid({3, 3, 10}, {5, 5, 5}, 1)))
              .abs()
              .maxCoeff() == 0);
}

TEST_ON_BOTH_BACKENDS(check_water_shifter, "a shifter of water that touches the tank is more water") {
    const Patient tank = water_tank(200, 200);
    Field field = ideal_field(160, 4, square_of_spots(40, 4));
    const Volume<float> deeper = dose_of(engine, tank, {field}, axial_grid({21, 1, 100}, {3, 1, 1}, 70));
    field.nozzle_distance = 50;
    field.layers[0].slabs = {{ShifterMaterial::water, 1, 50, 0}};
    CHECK(relative_difference(dose_of(engine, tank, {field}, axial_grid({21, 1, 100}, {3, 1, 1}, 20)),
                              deeper) < 0.015);
}

TEST_ON_BOTH_BACKENDS(check_air_gap,
                      "a shifter's scattering grows across the air gap, also inside the CT's box") {
    constexpr double thickness = 10;
    constexpr double gap = 300;
    Field field = ideal_field(100, 3, {{0, 0, 1}});
    field.patient_from_gantry.translation().z() = 400;
    field.nozzle_distance = gap + thickness;
    field.layers[0].slabs = {{ShifterMaterial::water, 1, thickness, gap}};
    Patient tank = water_tank(200, 420);
    fill_box(tank, {-200, -200, 0}, {200, 200, 400}, tank_air);
    const double angle_variance = water_scattering_power(water_range(100) - thickness / 2) * thickness;
    CHECK_THAT(
        fit_gaussian(dose_of(engine, tank, {field}, axial_grid({61, 1, 1}, {1, 1, 1}, 400)), 0).variance,
        WithinRel(9 + angle_variance * std::pow(gap + thickness / 2, 2), 0.03));
}

TEST_ON_BOTH_BACKENDS(check_block_edge, "a block's edge is an error function that widens with the gap") {
    const double gap = GENERATE(100, 300);
    const bool is_aperture = GENERATE(true, false);
    const double angle = GENERATE(0.0, 0.5);
    CAPTURE(gap, is_aperture, angle);
    constexpr double divergence = 0.02;
    constexpr double edge = 7.3;
    Field field = ideal_field(150, 6, square_of_spots(120, 5));
    field.nozzle_distance = 400;
    field.layers[0].gaussians[0].x.angle_variance = field.layers[0].gaussians[0].y.angle_variance =
        divergence * divergence;

    const Patient tank = water_tank(200, 20);
    const Eigen::Rotation2Dd turn(angle);
    Grid across_edge{
        {41, 1, 1}, {0, 0, 1}, Eigen::AngleAxisd(-angle, Eigen::Vector3d::UnitZ()).toRotationMatrix()};
    across_edge.origin -= 15 * across_edge.steps.col(0);
    const Volume<float> open = dose_of(engine, tank, {field}, across_edge);
    field.blocks = {{is_aperture, gap, {{-200, -200}, {edge, -200}, {edge, 200}, {-200, 200}}}};
    for (Eigen::Vector2d& vertex : field.blocks[0].outline) vertex = turn * vertex;
    const Volume<float> blocked = dose_of(engine, tank, {field}, across_edge);

    for (int i = 0; i < across_edge.size.x(); ++i) {
        const double inside = std::erfc((i - 15 - edge) / (divergence * gap * std::numbers::sqrt2)) / 2;
        CHECK_THAT(blocked.values[i] / open.values[i], WithinAbs(is_aperture ? inside : 1 - inside, 0.015));
    }
}

}  // namespace
}  // namespace braggtrace::test

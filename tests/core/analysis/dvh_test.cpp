#include "core/analysis/dvh.hpp"

#include <cmath>
#include <numbers>

#include "tests/core/analysis/dose_shapes.hpp"
#include "tests/support/catch.hpp"

namespace braggtrace::test {
namespace {

Outline dvh_circle(double radius) {
    Outline outline;
    for (int n = 0; n < 200; ++n) {
        const double angle = n * std::numbers::pi / 100;
        outline.emplace_back(radius * std::cos(angle), radius * std::sin(angle));
    }
    return outline;
}

/// The histogram of a structure that has `outlines_at(z)` on `planes` planes, centred on z = 0.
template <class Outlines>
Dvh dvh_of_stack(int planes, double step, const Outlines& outlines_at, const Volume<float>& dose) {
    std::vector<Structure> structures(1);
    for (int n = 0; n < planes; ++n) {
        const double z = (n - 0.5 * (planes - 1)) * step;
        structures[0].planes.push_back({z, outlines_at(z)});
    }
    assign_slabs(structures);
    return DvhSampler(structures, dose.grid).histograms(dose).front();
}

}  // namespace

TEST_CASE("The DVH of a 0.3 cm³ sphere in a steep gradient follows the volume of its caps") {
    const double radius = std::cbrt(300 / (4 * std::numbers::pi / 3));
    const double slope = 8;  // Gy/mm
    const int axis = GENERATE(0, 1, 2);
    const auto dose = dose_of(centred_grid(8, 3, oblique_turn()),
                              [&](const Eigen::Vector3d& p) { return 50 + slope * p[axis]; });
    const auto disc = [&](double z) {
        return std::vector<Outline>{dvh_circle(std::sqrt(radius * radius - z * z))};
    };
    const Dvh dvh = dvh_of_stack(40, radius / 20, disc, dose);

    CHECK_THAT(dvh.volume, WithinRel(0.3, 0.002));
    CHECK_THAT(dvh.mean, WithinAbs(50, 0.02));
    for (const double percent : {98, 95, 50, 2}) {
        // A cap beyond u radii holds (2 − 3u + u³) / 4 of the sphere.
        const double u = 2 * std::sin(std::asin(1 - percent / 50) / 3);
        CHECK_THAT(dvh.dose_at(percent), WithinAbs(50 + slope * radius * u, 0.1));
        CHECK_THAT(dvh.percent_at(50 + slope * radius * u), WithinAbs(percent, 0.15));
    }
}

TEST_CASE("A DVH leaves holes out") {
    const auto dose = dose_of(centred_grid(50, 1), [](const auto& p) { return std::hypot(p.x(), p.y()); });
    const auto ring = [](double /*z*/) { return std::vector<Outline>{dvh_circle(20), dvh_circle(10)}; };
    const Dvh dvh = dvh_of_stack(5, 2.7, ring, dose);

    CHECK_THAT(dvh.volume, WithinRel(std::numbers::pi * 0.3 * 13.5, 0.001));
    CHECK_THAT(dvh.minimum, WithinAbs(10, 0.05));
    CHECK_THAT(dvh.dose_at(50), WithinAbs(std::sqrt(250), 0.03));
}

TEST_CASE("The DVH of a large box is no staircase, and its part off the grid has no dose") {
    const int axis = GENERATE(0, 1, 2);
    auto dose = dose_of(centred_grid(30, 4), [&](const Eigen::Vector3d& p) { return 60 + p[axis]; });
    const auto square = [](double /*z*/) {
        return std::vector<Outline>{Outline{{-50, -50}, {50, -50}, {50, 50}, {-50, 50}}};
    };
    const Dvh whole = dvh_of_stack(20, 5, square, dose);
    for (const double percent : {98, 95, 50, 2})
        CHECK_THAT(whole.dose_at(percent), WithinAbs(110 - percent, 0.1));
    CHECK(whole.off_grid_percent == 0);

    dose = Volume<float>(dose.grid, 2);
    dose.grid.origin[axis] += 35;
    const Dvh part = dvh_of_stack(20, 5, square, dose);
    CHECK_THAT(part.volume, WithinRel(1000, 1e-9));
    CHECK_THAT(part.off_grid_percent, WithinAbs(25, 0.1));
    CHECK_THAT(part.mean, WithinAbs(1.5, 0.002));
    CHECK_THAT(part.dose_at(50), WithinAbs(2, 0.001));
    CHECK_THAT(part.dose_at(98), WithinAbs(0, 0.001));
}

}  // namespace braggtrace::test

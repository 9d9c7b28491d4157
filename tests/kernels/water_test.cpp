// The whole pipeline in water, against the Monte Carlo tables.

#include <numbers>

#include "core/physics/water.hpp"
#include "tests/kernels/fixtures.hpp"

namespace braggtrace::test {
namespace {

/// The lowest energy whose peak the planes resolve without any energy spread.
constexpr double lowest_resolved_energy = 50;

/// Sums `weight(radius)` over a table's radial profile at a depth, in Gy mm² per proton.
template <class Weight>
double fold_with_profile(const MonteCarloTable& table, Eigen::Index bin, Weight weight) {
    const Eigen::ArrayXd enclosed = table.enclosed.row(bin);
    double sum = enclosed[0] * weight(0.0);
    for (Eigen::Index ring = 1; ring < enclosed.size(); ++ring)
        sum += (enclosed[ring] - enclosed[ring - 1]) *
               weight(std::sqrt(table.radii[ring] * table.radii[ring - 1]));
    return sum * table.dose[bin] * gray_mm2_per_mev_per_mm;
}

Eigen::Index bin_at(const MonteCarloTable& table, double relative_depth) {
    return static_cast<Eigen::Index>(relative_depth * table.range() / table.bin_width);
}

TEST_ON_BOTH_BACKENDS(check_depth_doses, "range and integral depth dose follow the tables") {
    const Patient tank = water_tank(400, 440);
    for (const MonteCarloTable& table : monte_carlo_tables()) {
        if (table.energy < lowest_resolved_energy) continue;
        CAPTURE(table.energy);
        constexpr double pitch = 7.3;  // Fine enough to sum the spot, and out of step with the rays.
        const auto bins = static_cast<int>(table.dose.size());
        const int across = 9 + 2 * static_cast<int>(table.range() / 2 / pitch);
        const Grid grid = axial_grid({across, across, bins}, {pitch, pitch, table.bin_width}, table.depth(0));
        const Volume<float> dose = dose_of(engine, tank, {ideal_field(table.energy, 7, {{0, 0, 1}})}, grid);
        const Eigen::ArrayXd integral =
            as_array(dose).reshaped(across * across, bins).colwise().sum().cast<double>() *
            (pitch * pitch / gray_mm2_per_mev_per_mm);

        CHECK_THAT((distal_80(integral) + 0.5) * table.bin_width, WithinAbs(table.range(), 0.3));
        CHECK_THAT(integral.maxCoeff(), WithinRel(table.dose.maxCoeff(), 0.02));
        const Eigen::Index plateau = bin_at(table, 0.95);
        CHECK((integral / table.dose - 1).segment(1, plateau).abs().maxCoeff() < 0.01);
    }
}

TEST_ON_BOTH_BACKENDS(check_field_sizes,
                      "the central dose of square fields follows the tables' radial shares") {
    const Patient tank = water_tank(300, 400);
    constexpr float sigma = 4.5;
    constexpr double pitch = 5;
    for (const double energy : {60, 100, 145, 205, 250}) {
        const MonteCarloTable& table =
            *std::ranges::find(monte_carlo_tables(), energy, &MonteCarloTable::energy);
        const Grid axis =
            axial_grid({1, 1, static_cast<int>(table.dose.size())}, {1, 1, table.bin_width}, table.depth(0));
        for (const double side : {20, 40, 100, 200}) {
            const Volume<float> dose =
                dose_of(engine, tank, {ideal_field(table.energy, sigma, square_of_spots(side, pitch))}, axis);
            const auto across = [&](double x) {
                const double width = std::sqrt(2 * (sigma * sigma - pitch * pitch / 12));
                return (std::erf((side / 2 - x) / width) + std::erf((side / 2 + x) / width)) / (2 * pitch);
            };
            const auto mean_fluence = [&](double radius) {
                const Eigen::ArrayXd angles =
                    (Eigen::ArrayXd::LinSpaced(16, 0, 15) + 0.5) * (std::numbers::pi / 64);
                return ((radius * angles.cos()).unaryExpr(across) * (radius * angles.sin()).unaryExpr(across))
                    .mean();
            };
            for (const double relative_depth : {0.1, 0.3, 0.5, 0.7, 0.9}) {
                CAPTURE(table.energy, side, relative_depth);
                const Eigen::Index bin = bin_at(table, relative_depth);
                CHECK_THAT(dose.values[bin], WithinRel(fold_with_profile(table, bin, mean_fluence), 0.01));
            }
        }
    }
}

TEST_ON_BOTH_BACKENDS(check_one_spot,
                      "one spot in water has the closed form of a Gaussian folded with rings") {
    constexpr double sigma = 5;
    const MonteCarloTable& table = *std::ranges::find(monte_carlo_tables(), 160, &MonteCarloTable::energy);
    const Spot spot{3.3f, -7.1f, 1e9f};
    for (const double relative_depth : {0.05, 0.5, 0.9, 0.99}) {
        const Eigen::Index bin = bin_at(table, relative_depth);
        const Grid line{{40, 1, 1}, {spot.x, -spot.y, table.depth(bin)}, Eigen::Matrix3d::Identity()};
        const Volume<float> dose =
            dose_of(engine, water_tank(200, 200), {ideal_field(table.energy, sigma, {spot})}, line);
        const auto expected = [&](double offset) {
            return spot.protons * fold_with_profile(table, bin, [&](double radius) {
                       return std::exp(-(offset * offset + radius * radius) / (2 * sigma * sigma)) *
                              std::cyl_bessel_i(0, offset * radius / (sigma * sigma)) /
                              (2 * std::numbers::pi * sigma * sigma);
                   });
        };
        for (int offset = 0; offset < line.size.x(); ++offset) {
            CAPTURE(relative_depth, offset);
            CHECK_THAT(dose.values[offset], WithinAbs(expected(offset), 0.015 * expected(0)));
        }
    }
}

TEST_ON_BOTH_BACKENDS(check_let_in_water, "LET in a broad field is the tables'") {
    const MonteCarloTable& table = *std::ranges::find(monte_carlo_tables(), 130, &MonteCarloTable::energy);
    const Patient tank = water_tank(200, 150);
    const std::vector fields{ideal_field(table.energy, 5, square_of_spots(100, 5))};
    const Grid axis =
        axial_grid({1, 1, static_cast<int>(bin_at(table, 1))}, {1, 1, table.bin_width}, table.depth(0));
    Volume<float> dose(axis);
    Volume<float> let(axis);
    engine.calculate({&tank, fields, axis}, dose.values, let.values);
    const Eigen::ArrayXd ratio = as_array(let).cast<double>() / table.let.head(axis.size.z());
    CHECK((ratio - 1).abs().tail(ratio.size() - 10).maxCoeff() < 0.04);
    CHECK(dose.values == dose_of(engine, tank, fields, axis).values);
}

}  // namespace
}  // namespace braggtrace::test

#include "core/analysis/gamma.hpp"

#include <cmath>
#include <random>

#include "tests/core/analysis/dose_shapes.hpp"
#include "tests/support/catch.hpp"

namespace braggtrace::test {
namespace {

/// Gamma by trying every point of a fine lattice, which can only overestimate it.
double gamma_by_brute_force(const Volume<float>& evaluated, const Eigen::Vector3d& point, double dose,
                            double tolerance, double distance) {
    Grid lattice = centred_grid(41, distance / 10);
    lattice.origin += point;
    const Volume<float> doses = resample(evaluated, lattice, 1e9);
    double best = gamma_cap;
    for (std::size_t n = 0; n < doses.values.size(); ++n) {
        const double difference = (doses.values[n] - dose) / tolerance;
        if (std::abs(difference) >= best) continue;
        best = std::min(best, std::hypot((voxel_centre(lattice, n) - point).norm() / distance, difference));
    }
    return best;
}

}  // namespace

TEST_CASE("Gamma in a linear gradient is the distance to a plane, on any grid") {
    const double slope = GENERATE(0.0, 0.5, 4.0);  // Gy/mm
    const double offset = GENERATE(1.0, 4.0);
    const Eigen::Vector3d gradient = slope * Eigen::Vector3d(2, -1, 2) / 3;
    Grid sheared = centred_grid(15, 2.5, oblique_turn());
    sheared.steps.col(2) += 0.2 * sheared.steps.col(1);
    const auto reference = dose_of(centred_grid(4, 1.7), [&](const auto& p) { return 80 + gradient.dot(p); });
    const auto evaluated = dose_of(sheared, [&](const auto& p) { return 80 + offset + gradient.dot(p); });

    const double expected = offset / std::hypot(3, 2 * slope);
    for (const float gamma : gamma_map(reference, 100, evaluated, {3, 2}).values) {
        REQUIRE_THAT(gamma, WithinAbs(expected, 0.0101));
    }
}

TEST_CASE("Gamma does not step over a cliff") {
    const auto cliff = [](const Eigen::Vector3d& p) { return 20 + 80 * std::clamp(p.x() / 3, 0.0, 1.0); };
    const auto reference = dose_of(centred_grid(21, 1), cliff);
    const auto passing_after = [&](double shift) {
        Volume<float> moved = reference;
        moved.grid.origin.x() -= shift;
        return gamma_test(reference, moved, {0.1, 2});
    };
    CHECK(passing_after(1.98).pass_percent() == 100);
    // The foot of the cliff, the two planes on it, and the plane that the moved grid has left behind.
    CHECK(passing_after(2.02).failed.size() == 4 * 21 * 21);
}

TEST_CASE("Gamma agrees with a brute-force search in noise") {
    std::mt19937 random(6);
    std::uniform_real_distribution<double> noise(-5, 5);
    const auto noisy = [&](const Eigen::Vector3d& p) { return 90 + 0.5 * p.y() + noise(random); };
    const auto reference = dose_of(centred_grid(3, 2), [&](const auto& p) { return noisy(p) + 3; });
    const auto evaluated = dose_of(centred_grid(10, 2.3, oblique_turn()), noisy);
    const float peak = maximum(reference);

    const Volume<float> map = gamma_map(reference, peak, evaluated, {2, 2});
    std::vector<std::size_t> failed;
    for (std::size_t n = 0; n < map.values.size(); ++n) {
        const double slow =
            gamma_by_brute_force(evaluated, voxel_centre(map.grid, n), reference.values[n], 0.02 * peak, 2);
        CHECK(map.values[n] <= slow + 0.01);
        CHECK(map.values[n] >= slow - 0.1);
        if (map.values[n] > 1) failed.push_back(n);
    }
    CHECK(failed.size() > 3);
    CHECK(gamma_test(reference, evaluated, {2, 2}).failed == failed);
}

TEST_CASE("Local gamma scales with each point's dose, and the threshold alone picks the points") {
    const auto terraces = [](const Eigen::Vector3d& p) { return 5 + 15 * (p.z() > -10) + 80 * (p.z() > 10); };
    const auto reference = dose_of(centred_grid(3, 20), terraces);
    const auto evaluated = dose_of(centred_grid(30, 2), [&](const auto& p) { return terraces(p) + 1; });

    CHECK(gamma_test(reference, evaluated, {3, 2}).pass_percent() == 100);
    CHECK(gamma_test(reference, evaluated, {3, 2, true}).pass_percent() == 50);
    CHECK(gamma_test(reference, evaluated, {0.5, 1}).points == 18);
    CHECK(gamma_test(reference, evaluated, {3, 2, false, 1}).points == 27);
}

TEST_CASE("Points beyond the evaluated dose fail, and an empty reference never passes") {
    const Volume<float> reference(centred_grid(5, 4), 1);
    Grid plane = reference.grid;
    plane.size.z() = 1;
    CHECK(gamma_test(reference, Volume<float>(plane, 1), {}).pass_percent() == 20);
    CHECK(gamma_test(Volume<float>(plane, 0), reference, {}).pass_percent() == 0);
}

}  // namespace braggtrace::test

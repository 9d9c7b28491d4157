#include "core/analysis/difference.hpp"

#include <cmath>

#include "tests/core/analysis/dose_shapes.hpp"
#include "tests/support/catch.hpp"

namespace braggtrace::test {

TEST_CASE("Dose differences keep their sign and place, and leave out what is off the grid") {
    const Volume<float> reference(centred_grid(4, 2), 50);
    Grid half = reference.grid;
    half.size.z() = 2;
    Volume<float> evaluated(half, 51);
    evaluated(3, 0, 1) = 19;

    const DoseDifference difference = dose_difference(reference, evaluated, 10);
    CHECK(difference.points == 64);
    CHECK(difference.points_outside == 32);
    CHECK_THAT(difference.mean, WithinAbs(0, 1e-6));
    CHECK_THAT(difference.mean_absolute, WithinAbs(62.0 / 32, 1e-6));
    CHECK(difference.largest == -31);
    CHECK(difference.largest_at == Eigen::Vector3d(3, -3, -1));
    CHECK_THAT(dose_difference(reference, Volume<float>(half, 51), 10).high_dose_percent, WithinAbs(2, 1e-6));
}

TEST_CASE("The difference in range is measured along the beam, whatever the output") {
    const Eigen::Vector3d direction = Eigen::Vector3d(1, -2, 2) / 3;
    const auto beam = [&](double range, double output) {
        return dose_of(centred_grid(40, 1.5), [&](const Eigen::Vector3d& p) {
            return output * std::exp(-p.cross(direction).squaredNorm() / 200) *
                   std::erfc((p.dot(direction) - range) / 5);
        });
    };
    const auto deeper = range_difference(beam(5, 1), beam(6.3, 1.1), direction);
    REQUIRE(deeper);
    CHECK_THAT(deeper->median, WithinAbs(1.3, 0.05));
    CHECK(deeper->high - deeper->low < 0.2);
    CHECK_FALSE(range_difference(beam(500, 1), beam(500, 1), direction));
}

}  // namespace braggtrace::test

#include "core/physics/ladder.hpp"

#include <Eigen/Core>

namespace braggtrace {
namespace {

/// A sampled Gaussian, cut off at `radius`, and then widened until it has the wanted variance again.
Eigen::ArrayXd gaussian_taps(double variance, int radius) {
    if (radius == 0) return Eigen::ArrayXd::Ones(1);
    const Eigen::ArrayXd squares = Eigen::ArrayXd::LinSpaced(2 * radius + 1, -radius, radius).square();
    Eigen::ArrayXd taps;
    double width = variance;
    for (double ratio = 0; std::abs(ratio - 1) > 1e-7; width *= ratio) {
        taps = (-squares / (2 * width)).exp();
        taps /= taps.sum();
        ratio = variance / (taps * squares).sum();
    }
    return taps;
}

Ladder build_ladder() {
    Ladder ladder{};
    for (int index = 0; index < ladder_rungs; ++index) {
        Rung& rung = ladder.rungs[index];
        rung.share = rung_share(index);
        rung.radius = rung_radius(index);
        rung.first_tap = -rung.radius;
        Eigen::ArrayXf::Map(rung.taps + Rung::centre - rung.radius, 2 * rung.radius + 1) =
            gaussian_taps(rung_variance(index), rung.radius).cast<float>();
    }
    return ladder;
}

}  // namespace

const Ladder& variance_ladder() {
    static const Ladder ladder = build_ladder();
    return ladder;
}

}  // namespace braggtrace

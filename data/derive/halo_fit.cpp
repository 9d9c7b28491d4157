#include "data/derive/halo_fit.hpp"

#include <Eigen/QR>
#include <algorithm>
#include <boost/math/tools/minima.hpp>
#include <vector>

#include "core/physics/water.hpp"

namespace braggtrace {
namespace {

using Eigen::ArrayXd;
using Eigen::MatrixXd;
using Eigen::VectorXd;

ArrayXd gaussian_enclosed(const ArrayXd& radii, double variance) {
    return 1 - (-radii.square() / (2 * variance)).exp();
}

/// Least squares with no negative coefficient, by the active-set method of Lawson and Hanson.
VectorXd solve_non_negative(const MatrixXd& basis, const VectorXd& target) {
    VectorXd solution = VectorXd::Zero(basis.cols());
    std::vector<Eigen::Index> active;
    for (Eigen::Index round = 0; round < 3 * basis.cols(); ++round) {
        Eigen::Index steepest = 0;
        if ((basis.transpose() * (target - basis * solution)).maxCoeff(&steepest) < 1e-10) break;
        active.push_back(steepest);
        for (double step = 0; step < 1 && !active.empty();) {
            const VectorXd from = solution(active);
            const VectorXd to = MatrixXd(basis(Eigen::all, active)).householderQr().solve(target);
            step = (to.array() < 0).select(from.array() / (from - to).array(), 1).minCoeff();
            solution(active) = from + step * (to - from);
            std::erase_if(active, [&](Eigen::Index column) { return solution[column] < 1e-12; });
        }
    }
    return solution.cwiseMax(0);
}

struct ShareFit {
    ArrayXd shares;
    double residual;
};

/// The shares of `parts` that bring `rest`, which keeps what they leave, closest to `target`.
ShareFit fit_shares(const MatrixXd& parts, const VectorXd& rest, const VectorXd& target) {
    const MatrixXd basis = parts.colwise() - rest;
    const VectorXd shares = solve_non_negative(basis, target - rest);
    return {shares, (basis * shares + rest - target).squaredNorm()};
}

template <class Cost>
double minimise(Cost cost, double low, double high) {
    constexpr int bits = 14;
    return boost::math::tools::brent_find_minima(cost, low, high, bits).first;
}

/// Averages out noise over a window that shrinks towards the surface and the peak, where the profile changes
/// fastest. Past the peak the dose, and with it the statistics, soon run out.
ArrayXd smooth_enclosed(const MonteCarloTable& table, double depth) {
    const double range = table.range();
    const double inside = std::clamp(depth, table.depth(0), 1.025 * range);
    return table.enclosed_near(inside, 0.05 * std::max(std::min(inside, range - inside), 0.0));
}

}  // namespace

ArrayXd GaussianMixture::enclosed(const ArrayXd& radii, double extra_variance) const {
    ArrayXd sum = ArrayXd::Zero(radii.size());
    for (Eigen::Index i = 0; i < shares.size(); ++i)
        sum += shares[i] * gaussian_enclosed(radii, variances[i] + extra_variance);
    return sum;
}

GaussianMixture fit_profile(const MonteCarloTable& table, double depth) {
    const ArrayXd target = smooth_enclosed(table, depth);
    // Most of the dose is in the core, so the radius that holds 40 % is close to its sigma.
    const double guess = std::pow(table.radii[(target < 0.4).count()], 2);
    const double first_halo = 3 * guess;
    const double widest = std::pow(table.radii.maxCoeff(), 2);
    const int halos = static_cast<int>(std::log2(widest / first_halo)) + 1;

    ArrayXd variances(halos + 1);
    MatrixXd parts(target.size(), halos);
    for (int i = 0; i < halos; ++i) {
        variances[i + 1] = std::ldexp(first_halo, i);
        parts.col(i) = gaussian_enclosed(table.radii, variances[i + 1]);
    }
    const auto fit = [&](double core) {
        return fit_shares(parts, gaussian_enclosed(table.radii, core), target);
    };
    variances[0] = minimise([&](double core) { return fit(core).residual; }, 0.01 * guess, 1.5 * guess);

    const ArrayXd halo_shares = fit(variances[0]).shares;
    ArrayXd shares(halos + 1);
    shares << 1 - halo_shares.sum(), halo_shares;
    return {variances, shares};
}

ArrayXd fit_halo_shares(const MonteCarloTable& table, double depth) {
    // No clinical spot is much narrower than 3 mm, so finer detail is blurred away before the fit.
    constexpr double spot_variance = 9;
    const GaussianMixture profile = fit_profile(table, depth);
    const double core = profile.variances[0] + spot_variance;
    MatrixXd parts(table.radii.size(), halo_classes);
    for (int i = 0; i < halo_classes; ++i)
        parts.col(i) = gaussian_enclosed(table.radii, core + square(halo_sigma(i)));
    return fit_shares(parts, gaussian_enclosed(table.radii, core),
                      profile.enclosed(table.radii, spot_variance))
        .shares;
}

ArrayXd fit_birth_rates(const MonteCarloTable& upper, const MonteCarloTable& lower, double depth) {
    const double thickness = upper.range() - lower.range();
    const GaussianMixture with_slab = fit_profile(upper, thickness + depth);
    const GaussianMixture without_slab = fit_profile(lower, depth);
    const double core = with_slab.variances[0];

    constexpr int birthplaces = 8;
    MatrixXd parts = MatrixXd::Zero(upper.radii.size(), halo_classes);
    for (int i = 0; i < halo_classes; ++i) {
        for (int place = 0; place < birthplaces; ++place) {
            const double sigma = shifter_halo_angle(i) * (depth + thickness * (place + 0.5) / birthplaces);
            parts.col(i).array() += gaussian_enclosed(upper.radii, core + sigma * sigma) / birthplaces;
        }
    }
    // The slab's Coulomb scattering blurs all that is born behind it, by an amount that is fitted too.
    const ArrayXd target = with_slab.enclosed(upper.radii, 0);
    const auto fit = [&](double blur) {
        return fit_shares(parts, without_slab.enclosed(upper.radii, blur), target);
    };
    const double blur = minimise([&](double trial) { return fit(trial).residual; }, 0, core);
    const ArrayXd shares = fit(blur).shares;
    const double total = std::max(shares.sum(), 1e-12);
    return shares * (-std::log1p(-total) / total / thickness);
}

}  // namespace braggtrace

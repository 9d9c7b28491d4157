#include "core/analysis/rbe.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/parallel.hpp"

namespace braggtrace {
namespace {

/// The linear-quadratic model's RBE, from its limits at zero and at infinite dose. The usual form divides a
/// difference by the dose; this one is equal to it, and holds down to zero.
double linear_quadratic_rbe(double dose, double alpha_beta, double rbe_max, double rbe_min) {
    const double effect = alpha_beta * rbe_max + rbe_min * rbe_min * dose;
    return 2 * effect / (alpha_beta + std::sqrt(alpha_beta * alpha_beta + 4 * dose * effect));
}

/// Both models have this form, with their limits linear in LET.
struct RbeFit {
    double max_offset;
    double max_slope;
    double min_offset;
    double min_slope;
};

RbeFit published_fit(RbeModel model) {
    // McNamara, Schuemann and Paganetti, Phys. Med. Biol. 60 (2015) 8399.
    if (model == RbeModel::mcnamara) return {0.99064, 0.35605, 1.1012, 0.0038703};
    // Wedenberg, Lind and Hårdemark, Acta Oncol. 52 (2013) 580.
    return {1, 0.434, 1, 0};  // NOLINT(modernize-use-std-numbers): a fit, not log10(e)
}

}  // namespace

double rbe(RbeModel model, double dose, double let, double alpha_beta) {
    if (model == RbeModel::constant) return clinical_rbe;
    const RbeFit fit = published_fit(model);
    return linear_quadratic_rbe(dose, alpha_beta, fit.max_offset + fit.max_slope * let / alpha_beta,
                                fit.min_offset - fit.min_slope * std::sqrt(alpha_beta) * let);
}

std::pair<std::string, std::string> rbe_formulas(RbeModel model) {
    const RbeFit fit = published_fit(model);
    return {fmt::format("{} + {} LETd / (alpha/beta)", fit.max_offset, fit.max_slope),
            fmt::format("{} - {} sqrt(alpha/beta) LETd", fit.min_offset, fit.min_slope)};
}

Volume<float> effective_dose(RbeModel model, const Volume<float>& dose, int fractions,
                             const Volume<float>& let, const Volume<float>& alpha_beta) {
    Volume<float> result(dose.grid);
    parallel_for(dose.grid.size.z(), [&](int k) {
        for (std::size_t i = dose.grid.offset(0, 0, k); i < dose.grid.offset(0, 0, k + 1); ++i) {
            const double physical = dose.values[i];
            const double factor = model == RbeModel::constant || physical <= 0
                                      ? clinical_rbe
                                      : rbe(model, physical / fractions, let.values[i], alpha_beta.values[i]);
            result.values[i] = static_cast<float>(physical * factor);
        }
    });
    return result;
}

}  // namespace braggtrace

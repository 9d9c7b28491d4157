#include "core/analysis/rbe.hpp"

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

}  // namespace

double rbe(RbeModel model, double dose, double let, double alpha_beta) {
    switch (model) {
        case RbeModel::mcnamara:  // McNamara, Schuemann and Paganetti, Phys. Med. Biol. 60 (2015) 8399
            return linear_quadratic_rbe(dose, alpha_beta, 0.99064 + 0.35605 * let / alpha_beta,
                                        1.1012 - 0.0038703 * std::sqrt(alpha_beta) * let);
        case RbeModel::wedenberg:  // Wedenberg, Lind and Hårdemark, Acta Oncol. 52 (2013) 580
            return linear_quadratic_rbe(dose, alpha_beta, 1 + 0.434 * let / alpha_beta, 1);
        case RbeModel::constant:
            break;
    }
    return clinical_rbe;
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

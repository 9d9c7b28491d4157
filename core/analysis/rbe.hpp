#pragma once

#include <string>
#include <utility>

#include "core/volume.hpp"

namespace braggtrace {

enum class RbeModel { constant, mcnamara, wedenberg };

/// The RBE that clinics prescribe with (ICRU 78).
inline constexpr double clinical_rbe = 1.1;

/// `dose` is the physical dose of one fraction in Gy, `let` dose-averaged in keV/µm, and `alpha_beta` the
/// tissue's ratio for photons in Gy.
double rbe(RbeModel model, double dose, double let, double alpha_beta);

/// A variable model's RBE at zero and at infinite dose, as text for the record.
std::pair<std::string, std::string> rbe_formulas(RbeModel model);

/// Physical dose of all fractions times its RBE. `let` and `alpha_beta` lie on the dose's grid; the constant
/// model reads neither.
Volume<float> effective_dose(RbeModel model, const Volume<float>& dose, int fractions,
                             const Volume<float>& let, const Volume<float>& alpha_beta);

}  // namespace braggtrace

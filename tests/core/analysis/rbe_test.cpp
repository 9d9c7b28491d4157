#include "core/analysis/rbe.hpp"

#include "tests/core/analysis/dose_shapes.hpp"
#include "tests/support/catch.hpp"

namespace braggtrace::test {

TEST_CASE("The RBE models give the values of the formulas as published") {
    // Dose, LET, α/β, and RBE = (sqrt((α/β)² + 4 D (α/β) RBEmax + 4 D² RBEmin²) − α/β) / 2 D for each model.
    const double worked[][5] = {
        {2, 2, 2, 1.168934, 1.138292},    {2, 8, 2, 1.444984, 1.496497}, {1.8, 3, 10, 1.088247, 1.094552},
        {0.1, 12, 3, 2.276781, 2.552208}, {8, 5, 3, 1.142584, 1.109190},
    };
    for (const auto& [dose, let, alpha_beta, mcnamara, wedenberg] : worked) {
        CHECK_THAT(rbe(RbeModel::mcnamara, dose, let, alpha_beta), WithinAbs(mcnamara, 1e-6));
        CHECK_THAT(rbe(RbeModel::wedenberg, dose, let, alpha_beta), WithinAbs(wedenberg, 1e-6));
    }
    CHECK_THAT(rbe(RbeModel::wedenberg, 0, 10, 2), WithinAbs(1 + 0.434 * 10 / 2, 1e-12));
}

TEST_CASE("Effective dose follows the dose of one fraction") {
    const Grid grid = centred_grid(2, 1);
    const Volume<float> dose(grid, 60);
    const Volume<float> two(grid, 2);
    CHECK_THAT(effective_dose(RbeModel::mcnamara, dose, 30, two, two)(1, 1, 1),
               WithinRel(60 * rbe(RbeModel::mcnamara, 2, 2, 2), 1e-6));
    CHECK_THAT(effective_dose(RbeModel::constant, dose, 30, {}, {})(1, 1, 1), WithinRel(66, 1e-6));
}

}  // namespace braggtrace::test

#include "core/physics/depth_dose.hpp"

#include "core/physics/shifter.hpp"

namespace braggtrace {

DepthDoseRecipe make_depth_dose_recipe(double energy, double energy_sigma, const ShifterPassage& shifters,
                                       const WaterView& water) {
    constexpr double gray_per_mev_per_mm3 = 1.602176634e-7;  // in water
    const double range = water_range(energy, water);
    const double range_sigma =
        (water_range(energy + energy_sigma, water) - water_range(energy - energy_sigma, water)) / 2;
    // Protons are lost as survival^ratio; what the extra interactions give off starts, on average, halfway.
    const double extra_loss = std::pow(shifters.water_survival, shifters.nuclear_ratio - 1);

    DepthDoseRecipe recipe{};
    recipe.range = static_cast<float>(range);
    recipe.range_sigma = static_cast<float>(range_sigma);
    recipe.shifted = static_cast<float>(shifters.water_equivalent);
    recipe.reach = static_cast<float>(range + 4 * bragg_peak_sigma(recipe) - shifters.water_equivalent);
    recipe.scale = static_cast<float>(gray_per_mev_per_mm3 * energy / range);
    recipe.core_factor = static_cast<float>(extra_loss);
    recipe.shifter_halo_factor = static_cast<float>(shifters.nuclear_ratio * std::sqrt(extra_loss));
    recipe.energy = bracket_range(range, water);
    recipe.exit_energy = bracket_range(range - shifters.water_equivalent, water);
    for (int place = 0; place < DepthDoseRecipe::birthplaces; ++place)
        recipe.birth_energy[place] = bracket_range(recipe.birth_range(place), water);
    return recipe;
}

double bragg_peak_sigma(const DepthDoseRecipe& recipe) {
    return std::hypot(recipe.range_sigma, relative_straggling * recipe.range);
}

}  // namespace braggtrace

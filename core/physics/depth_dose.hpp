#pragma once

#include "core/physics/water.hpp"

namespace braggtrace {

/// What a pass through the pipeline carries. LET is their quotient on the dose grid.
enum class Quantity { dose, dose_times_let };
inline constexpr int max_quantities = 2;

/// Entries of a layer's tables, evenly spaced from depth 0 to its reach: five or more to the peak's sigma.
inline constexpr int depth_bins = 512;

/// The part of a layer's depth dose that is not in the core, in Gy mm² per proton.
struct alignas(16) HaloDose {
    float patient[halo_classes];  ///< by width
    float shifter[halo_classes];  ///< by angle
};

struct DepthDose {
    float core;
    HaloDose halo;
};

/// One energy layer, reduced to what its depth dose depends on.
struct DepthDoseRecipe {
    static constexpr int birthplaces = 4;

    float range;        ///< R80 at the nozzle exit, mm
    float range_sigma;  ///< from the energy spread, mm
    float shifted;      ///< range lost in shifters, mm
    float reach;        ///< water-equivalent depth behind the shifters at which the dose has ended, mm
    float scale;        ///< from the base data to Gy mm² per proton
    float core_factor;  ///< for a shifter's nuclear interactions beyond water's
    float shifter_halo_factor;
    Bracket energy;                     ///< at the nozzle exit
    Bracket exit_energy;                ///< behind the shifters
    Bracket birth_energy[birthplaces];  ///< within them

    BT_HOST_DEVICE float birth_range(int place) const {
        return range - shifted * (static_cast<float>(place) + 0.5f) / birthplaces;
    }
};

struct ShifterPassage;

/// `energy` and `energy_sigma` hold at the nozzle exit, in MeV.
DepthDoseRecipe make_depth_dose_recipe(double energy, double energy_sigma, const ShifterPassage& shifters,
                                       const WaterView& water = embedded_water());

/// The width of the Bragg peak's distal edge, from straggling and energy spread, as a sigma in mm.
double bragg_peak_sigma(const DepthDoseRecipe& recipe);

/// Range straggling over range, for therapeutic protons in water.
inline constexpr float relative_straggling = 0.011f;

/// The dose over a whole plane, summed over the energy spread. A neighbouring energy's curve is the mean
/// energy's, stretched in depth and scaled to deposit that energy.
BT_HOST_DEVICE float integral_depth_dose(const DepthDoseRecipe& recipe, const WaterView& water, float depth,
                                         Quantity quantity) {
    // Range goes as energy^1.77 (the Bragg-Kleeman rule), and the height of the curve as energy over range.
    constexpr float height_exponent = 1 / 1.77f - 1;
    constexpr float tail = 4;  // sigmas
    const float spread = recipe.range_sigma / recipe.range;
    // Samples one straggling apart, or one sigma if that is less, sum to a smooth curve.
    const float step = at_most(relative_straggling / spread, 1);
    const int samples = static_cast<int>(tail / step);
    float sum = 0;
    float weights = 0;
    for (int sample = -samples; sample <= samples; ++sample) {
        const float sigmas = static_cast<float>(sample) * step;
        const float weight = decay(0.5f * square(sigmas));
        const float excess = sigmas * spread;
        const WaterDoseLookup at(water.doses, recipe.energy, quotient(depth, recipe.range * (1 + excess)));
        float value = at([](const WaterDoseRow& row) { return row.dose; });
        if (quantity == Quantity::dose_times_let)
            value *= at([](const WaterDoseRow& row) { return row.let; });
        sum += weight * value * (1 + height_exponent * excess);
        weights += weight;
    }
    return recipe.scale * sum / weights;
}

/// One entry of a layer's tables. The last is zero, and stands for all greater depths.
BT_HOST_DEVICE DepthDose depth_dose(const DepthDoseRecipe& recipe, const WaterView& water, int bin,
                                    Quantity quantity) {
    DepthDose result{};
    if (bin == depth_bins - 1) return result;
    const float depth = static_cast<float>(bin) * recipe.reach / (depth_bins - 1);
    const float total = integral_depth_dose(recipe, water, recipe.shifted + depth, quantity);

    // The protons that leave the shifters untouched by nuclei go on as a fresh beam of their energy.
    float untouched = total * recipe.core_factor;
    if (recipe.shifted > 0) {
        float born = 1e-9f;
        for (int place = 0; place < DepthDoseRecipe::birthplaces; ++place) {
            const float residual = recipe.birth_range(place);
            const float flown = depth + residual - (recipe.range - recipe.shifted);
            const WaterHaloLookup at(water.halos, recipe.birth_energy[place], flown / residual);
            for (int i = 0; i < halo_classes; ++i) {
                const float share = at([i](const WaterHaloRow& row) { return row.birth_rate[i]; }) *
                                    (recipe.shifted / DepthDoseRecipe::birthplaces);
                result.halo.shifter[i] += share;
                born += share;
            }
        }
        const float survival = decay(born);
        for (float& dose : result.halo.shifter)
            dose *= total * recipe.shifter_halo_factor * (1 - survival) / born;
        untouched *= survival;
    }

    const WaterHaloLookup at(water.halos, recipe.exit_energy, depth / (recipe.range - recipe.shifted));
    result.core = untouched;
    for (int i = 0; i < halo_classes; ++i) {
        result.halo.patient[i] = untouched * at([i](const WaterHaloRow& row) { return row.share[i]; });
        result.core -= result.halo.patient[i];
    }
    return result;
}

}  // namespace braggtrace

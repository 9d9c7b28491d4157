#include "kernels/cpu/stages.hpp"

namespace braggtrace::cpu {

BT_VECTORISED void tabulate_layer(const DepthDoseRecipe& recipe, int layer, Quantity quantity,
                                  const DepthTables& tables) {
    const WaterView water = embedded_water();
    for (int bin = 0; bin < depth_bins; ++bin)
        tables.store(layer, bin, depth_dose(recipe, water, bin, quantity));
}

}  // namespace braggtrace::cpu

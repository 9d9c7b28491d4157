#include <algorithm>

#include "kernels/cpu/stages.hpp"
#include "kernels/stages/spread.hpp"

namespace braggtrace::cpu {

BT_VECTORISED void tabulate_layer(const DepthDoseRecipe& recipe, int layer, Quantity quantity,
                                  const DepthTables& tables) {
    const WaterView water = embedded_water();
    for (int bin = 0; bin < depth_bins; ++bin)
        tables.store(layer, bin, depth_dose(recipe, water, bin, quantity));
}

BT_VECTORISED bool trace_row(const PatientView& patient, const Fan& fan, int row, int interval,
                             RayTracer* tracers, const TraceArrays& trace) {
    bool any_unspent = false;
    for (int plane = interval * planes_per_interval; plane < (interval + 1) * planes_per_interval; ++plane) {
        for (int column = 0; column < fan.geometry.width; ++column) {
            const int ray = row * fan.geometry.width + column;
            RayTracer& tracer = tracers[ray];
            if (plane == 0) {
                tracer = RayTracer(fan, column, row);
                tracer.store(fan, trace, ray, 0);
            }
            any_unspent |= !tracer.is_spent();
            tracer.advance(tracer.is_spent() ? Material{} : sample_step(patient, fan, column, row, plane));
            tracer.store(fan, trace, ray, plane + 1);
        }
    }
    return any_unspent;
}

BT_VECTORISED void spread_source(const JobView& job, const Fan& fan, const TraceArrays& trace,
                                 std::span<const float> least_depths, int source, float* spreads) {
    const Source& layer = job.sources[fan.first_source + source];
    for (int node = 0; node < fan.geometry.nodes() && least_depths[std::max(node - 1, 0)] < layer.reach;
         ++node) {
        SpreadSums sums{};
        for (const Spot spot : std::span(job.spots + layer.first_spot, layer.spots))
            sums = sums + SpreadSums::of(fan, trace, layer, node, spot);
        spreads[source * fan.geometry.nodes() + node] = sums.spread(fan);
    }
}

}  // namespace braggtrace::cpu

#include "kernels/cpu/stages.hpp"
#include "kernels/stages/fluence.hpp"

namespace braggtrace::cpu {

BT_VECTORISED void tabulate_layer(const DepthDoseRecipe& recipe, int layer, Quantity quantity, const DepthTables& tables) {
    const WaterView water = embedded_water();
    for (int bin = 0; bin < depth_bins; ++bin) tables.store(layer, bin, depth_dose(recipe, water, bin, quantity));
}

BT_VECTORISED bool trace_row(const PatientView& patient, const Fan& fan, int row, int interval, RayTracer* tracers,
                             const TraceArrays& trace) {
    bool any_unspent = false;
    for (int plane = interval * planes_per_interval; plane < (interval + 1) * planes_per_interval; ++plane) {
        for (int column = 0; column < fan.geometry.width; ++column) {
            const int ray = row * fan.geometry.width + column;
            RayTracer& tracer = tracers[ray];
            if (plane == 0) {
                tracer = RayTracer(fan, column, row);
                trace.store(ray, tracer.point());
            }
            any_unspent |= !tracer.is_spent();
            tracer.advance(tracer.is_spent() ? Material{} : sample_step(patient, fan, column, row, plane));
            trace.store(fan.cell(ray, plane + 1), tracer.point());
        }
    }
    return any_unspent;
}

BT_VECTORISED void spread_source(const JobView& job, const Fan& fan, const TraceArrays& trace, int source, float* spreads) {
    const Source& layer = job.sources[fan.first_source + source];
    for (int node = 0; node < fan.geometry.nodes(); ++node) {
        MeanScattering mean;
        for (int spot = 0; spot < layer.spots; ++spot) mean.add(fan, trace, layer, node, job.spots[layer.first_spot + spot]);
        spreads[source * fan.geometry.nodes() + node] = mean.spread(fan);
    }
}

}  // namespace braggtrace::cpu

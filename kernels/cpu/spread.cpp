#include "kernels/stages/spread.hpp"

#include <algorithm>

#include "kernels/cpu/stages.hpp"

namespace braggtrace::cpu {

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

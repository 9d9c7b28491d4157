#include <algorithm>

#include "core/parallel.hpp"
#include "kernels/plan/schedule.hpp"

namespace braggtrace {

double estimate_cpu_seconds(const DoseJob& job) {
    // Seconds of one thread, from the stage times of the benchmark set (docs/performance.md).
    constexpr double per_cell = 22e-9;
    constexpr double per_cell_and_source = 0.4e-9;
    constexpr double per_spot_and_node = 60e-9;
    constexpr double per_voxel = 1.5e-9;
    const Schedule schedule(job);
    double seconds = 0;
    for (const Fan& fan : schedule.fans) {
        seconds += static_cast<double>(fan.cells()) * (per_cell + per_cell_and_source * fan.sources) +
                   static_cast<double>(job.grid.voxel_count()) * per_voxel;
        for (const Source& source : std::span(schedule.sources).subspan(fan.first_source, fan.sources))
            seconds += per_spot_and_node * source.spots * fan.geometry.nodes();
    }
    // Small jobs have few tiles, and gain little from more threads than this.
    constexpr int most_useful_threads = 10;
    return seconds / std::min(thread_count(), most_useful_threads);
}

}  // namespace braggtrace

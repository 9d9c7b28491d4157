#include "kernels/cuda/job_memory.hpp"

#include <algorithm>

namespace braggtrace::cuda {
namespace {

/// Fans run side by side up to this much memory. One that is larger fills the card's processors by itself.
constexpr std::size_t group_budget = std::size_t{640} << 20;

DeviceFan carve_fan(const Fan& fan, int quantities, Carver& carver) {
    const FanGeometry& geometry = fan.geometry;
    const std::size_t source_nodes = static_cast<std::size_t>(fan.sources) * geometry.nodes();
    DeviceFan on{};
    on.fan = fan;
    on.trace = TraceArrays::within(carver.take<float>(TraceArrays::floats(fan)), fan);
    on.least_depths =
        carver.take<float>(static_cast<std::size_t>(fluence_tiles(geometry)) * geometry.nodes());
    on.moment_slopes = carver.take<Slope>(fan.cell(0, geometry.nodes()));
    on.spreads = carver.take<float>(source_nodes);
    on.optics = carver.take<NodeOptics>(source_nodes);
    on.fluence = carver.take<float2>(source_nodes * geometry.rays());
    on.deposits = carver.take<float>(fan.deposit_arrays() * fan.cells());
    on.widest = carver.take<int>(static_cast<std::size_t>(max_quantities) * geometry.planes());
    on.last_plane = carver.take<int>(1);
    for (int q = 0; q < quantities; ++q) on.doses[q] = carver.take<float>(fan.window_cells());
    return on;
}

}  // namespace

PackedInputs::PackedInputs(const Patient& patient, const Schedule& schedule, Carver& carver)
    : materials(carver.take<Material>(patient.materials.size())),
      sources(carver.take<Source>(schedule.sources.size())),
      layers(carver.take<DepthDoseRecipe>(schedule.layers.size())),
      spots(carver.take<Spot>(schedule.spots.size())),
      shadows(carver.take<float>(schedule.shadows.size())) {}

void PackedInputs::fill(const Patient& patient, const Schedule& schedule) const {
    std::ranges::copy(patient.materials, materials);
    std::ranges::copy(schedule.sources, sources);
    std::ranges::copy(schedule.layers, layers);
    std::ranges::copy(schedule.spots, spots);
    std::ranges::copy(schedule.shadows, shadows);
}

ScheduleMemory::ScheduleMemory(const Patient& patient, const Schedule& schedule, int quantities,
                               Carver carver)
    : inputs(patient, schedule, carver),
      input_bytes(carver.used()),
      layers(static_cast<int>(schedule.layers.size())),
      groups(1) {
    const std::size_t entries = schedule.layers.size() * depth_bins;
    for (int q = 0; q < quantities; ++q)
        tables[q] = {carver.take<float>(entries), carver.take<HaloDose>(entries)};
    bytes = carver.used();

    Carver in_group = carver;
    for (const Fan& fan : schedule.fans) {
        Carver trial = in_group;
        carve_fan(fan, quantities, trial);
        const int count = groups.back().count;
        if (count == FanGroup::capacity || (count > 0 && trial.used() > group_budget)) {
            groups.emplace_back();
            in_group = carver;
        }
        FanGroup& group = groups.back();
        group.fans[group.count++] = carve_fan(fan, quantities, in_group);
        bytes = std::max(bytes, in_group.used());
    }
    groups.front().is_first = true;
    groups.back().is_last = true;
}

}  // namespace braggtrace::cuda

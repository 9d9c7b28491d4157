#include <algorithm>

#include "kernels/cpu/stages.hpp"

namespace braggtrace::cpu {
namespace {

/// Adds one sample to the steps of a tile's width of rays: the places in vectors, and then the voxels ray by
/// ray.
void sample_steps(const PatientView& patient, const Fan& fan, int left, int row, int plane, int sample,
                  std::span<const RayTracer> tracers, Material* steps) {
    alignas(64) int corners[tile];
    alignas(64) float weights[4][tile];
    for (int i = 0; i < tile; ++i) {
        const VoxelCell cell = patient.locate(sample_place(fan, left + i, row, plane, sample));
        corners[i] = cell.corner;
        weights[0][i] = cell.fractions.x;
        weights[1][i] = cell.fractions.y;
        weights[2][i] = cell.fractions.z;
        weights[3][i] = cell.inside;
    }
    for (std::size_t i = 0; i < tracers.size(); ++i)
        if (!tracers[i].is_spent())
            steps[i] = add_sample(
                fan, steps[i],
                patient.blend({corners[i], {weights[0][i], weights[1][i], weights[2][i]}, weights[3][i]}));
}

/// Takes up to a tile's width of rays from a plane to the next. Returns whether any was unspent.
bool trace_step(const PatientView& patient, const Fan& fan, int left, int row, int plane,
                std::span<RayTracer> tracers) {
    const bool any_unspent = !std::ranges::all_of(tracers, &RayTracer::is_spent);
    Material steps[tile] = {};
    for (int sample = 0; sample < fan.samples_per_step && any_unspent; ++sample)
        sample_steps(patient, fan, left, row, plane, sample, tracers, steps);
    for (std::size_t i = 0; i < tracers.size(); ++i) tracers[i].advance(steps[i]);
    return any_unspent;
}

}  // namespace

// The views are passed by value, so that the compiler knows that no store changes them.
BT_VECTORISED bool trace_row(PatientView patient, Fan fan, int row, int interval, RayTracer* tracers,
                             TraceArrays trace) {
    const int width = fan.geometry.width;
    const int first_ray = row * width;
    for (int column = 0; column < width && interval == 0; ++column) {
        tracers[first_ray + column] = RayTracer(fan, column, row);
        tracers[first_ray + column].store(fan, trace, first_ray + column, 0);
    }
    bool any_unspent = false;
    for (int plane = interval * planes_per_interval; plane < (interval + 1) * planes_per_interval; ++plane) {
        for (int left = 0; left < width; left += tile)
            any_unspent |= trace_step(patient, fan, left, row, plane,
                                      std::span(tracers + first_ray + left, std::min(tile, width - left)));
        for (int ray = first_ray; ray < first_ray + width; ++ray)
            tracers[ray].store(fan, trace, ray, plane + 1);
    }
    return any_unspent;
}

}  // namespace braggtrace::cpu

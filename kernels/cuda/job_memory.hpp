#pragma once

#include <vector>

#include "kernels/cuda/launches.hpp"
#include "kernels/cuda/runtime.hpp"
#include "kernels/plan/schedule.hpp"

namespace braggtrace::cuda {

/// The small inputs of a schedule, packed so that one copy takes them to the device.
struct PackedInputs {
    Material* materials;
    Source* sources;
    DepthDoseRecipe* layers;
    Spot* spots;
    float* shadows;

    PackedInputs(const Patient& patient, const Schedule& schedule, Carver& carver);
    /// Only for inputs that were carved from host memory.
    void fill(const Patient& patient, const Schedule& schedule) const;
};

/// Where everything of a schedule lies in one block of device memory.
struct ScheduleMemory {
    PackedInputs inputs;
    std::size_t input_bytes;
    int layers;
    DepthTables tables[max_quantities] = {};
    /// They run one after the other, in the same memory. There is at least one, which may be empty.
    std::vector<FanGroup> groups;
    std::size_t bytes = 0;

    /// Without a block, this only measures.
    ScheduleMemory(const Patient& patient, const Schedule& schedule, int quantities,
                   Carver carver = Carver());
};

}  // namespace braggtrace::cuda

#pragma once

#include <vector>

#include "kernels/engine.hpp"
#include "kernels/stages/views.hpp"

namespace braggtrace {

/// A job, laid out on fans. Both back ends carry out the same schedule.
struct Schedule {
    std::vector<Fan> fans;
    std::vector<Source> sources;
    std::vector<DepthDoseRecipe> layers;
    std::vector<Spot> spots;
    std::vector<float> shadows;

    /// Throws InputError if a fan would be too large to index.
    explicit Schedule(const DoseJob& job, const Scenario& scenario = {});
};

}  // namespace braggtrace

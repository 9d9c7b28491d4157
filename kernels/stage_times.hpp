#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "kernels/engine.hpp"
#include "kernels/stages/views.hpp"

namespace braggtrace {

inline std::string stage_name(const Fan& fan, std::string_view stage) {
    return std::string(fan.kind == FanKind::halo ? "halo " : "").append(stage);
}

/// Adds to a stage's time; the stages keep the order in which they first ran.
inline void add_stage_time(std::vector<StageTime>& stages, std::string_view name, double milliseconds) {
    auto stage = std::ranges::find(stages, name, &StageTime::name);
    if (stage == stages.end()) stage = stages.insert(stage, {std::string(name)});
    stage->milliseconds += milliseconds;
}

}  // namespace braggtrace

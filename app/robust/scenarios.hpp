#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "app/settings.hpp"
#include "kernels/engine.hpp"

namespace braggtrace {

inline constexpr std::size_t max_scenarios = 10'000;

struct ScenarioList {
    std::vector<Scenario> errors;
    /// One for each of `errors`.
    std::vector<std::string> names;

    /// Without a name, it is called by what it does.
    void add(const Eigen::Vector3d& shift, double stopping_power_percent, const std::string& name = "");
};

/// No shift or one of six, each with the stopping powers as they are, lower and higher.
ScenarioList usual_21_scenarios(double setup, double range_percent);
/// Shifts towards the six faces and the eight corners of a cube, each with lower and higher stopping powers.
ScenarioList usual_28_scenarios(double setup, double range_percent);
/// From a table with the columns x, y, z, stopping_power_percent and perhaps name.
ScenarioList parse_scenarios(std::string_view text);

/// --setup, --range and --scenarios.
std::vector<Option> scenario_options();
ScenarioList read_scenarios(const Settings& settings);

}  // namespace braggtrace

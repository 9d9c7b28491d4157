#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/machine.hpp"
#include "core/plan.hpp"

namespace braggtrace {

/// What the user supplies where a plan is silent.
struct BeamCompletion {
    std::optional<int> fractions;
    /// In mm, by range shifter ID. The value under the empty ID serves any shifter.
    std::map<std::string, double> shifter_thickness;
    std::map<std::string, double> shifter_distance;
};

/// Fills in what the plan leaves open, from the user or else the machine, and returns a line for each thing
/// so assumed. Throws InputError unless the machine can deliver the beam and the engine can model it.
std::vector<std::string> complete_beam(Beam& beam, const Machine& machine, const BeamCompletion& user);

}  // namespace braggtrace

#pragma once

#include "app/demo/head.hpp"
#include "core/machine.hpp"
#include "core/patient.hpp"
#include "core/plan.hpp"
#include "kernels/engine.hpp"

namespace braggtrace {

/// Plans beams that each cover an ellipsoid evenly. It is just enough of a planning system for the demo.
struct Planner {
    Engine* engine = nullptr;
    const Patient* patient = nullptr;
    const Machine* machine = nullptr;
    Ellipsoid target;
    int fractions = 1;

    /// A head-first, supine beam that gives the target `gray` of physical dose over all fractions.
    Beam plan_beam(int number, const std::string& name, const BeamAngles& angles, double gray) const;
    Volume<float> dose_of(const Beam& beam, const Grid& grid) const;
};

}  // namespace braggtrace

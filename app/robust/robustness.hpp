#pragma once

#include <string>
#include <vector>

#include "app/dose_workflow.hpp"
#include "app/report/dvh_curves.hpp"
#include "app/report/dvh_table.hpp"
#include "app/robust/scenarios.hpp"

// The steps of `robust`. They print nothing, and only the second needs the engine.

namespace braggtrace {

struct RobustCase {
    Case loaded;
    OutputOptions output;
    ScenarioList scenarios;
};

RobustCase load_robust_case(const Settings& settings);

/// It refers to the case that it was made from.
struct Robustness {
    DoseResult nominal;
    /// Voxel by voxel over the scenarios, physical.
    Volume<float> lowest;
    Volume<float> highest;

    /// Of the curves, the figures and the report: effective with --rbe 1.1, and else physical.
    DoseType type = DoseType::physical;
    DvhCurves curves;
    DoseFigures nominal_figures;
    /// One for each scenario.
    std::vector<DoseFigures> scenario_figures;
    /// Those of `lowest` and of `highest`.
    std::array<DoseFigures, 2> envelope_figures;

    /// The scenario in which a structure's figure is worst: a target's coverage lowest, and all else highest.
    std::size_t worst_scenario(const RobustCase& robust, std::size_t structure, std::size_t figure) const;
};

Robustness calculate_robustness(const RobustCase& robust, Engine& engine);

/// Writes what `dose` does, the lowest and highest dose, and the report, whole or not at all. Returns the
/// names.
std::vector<std::string> write_robust_outputs(const RobustCase& robust, const Robustness& result);

/// A target's D95 and an organ's D2, nominal and at worst, as sentences.
std::vector<std::string> robust_headlines(const RobustCase& robust, const Robustness& result);
std::string robust_page(const RobustCase& robust, const Robustness& result);

}  // namespace braggtrace

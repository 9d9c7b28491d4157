#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/check/planned_doses.hpp"
#include "app/check/point_doses.hpp"
#include "app/comparison.hpp"
#include "app/dose_workflow.hpp"
#include "app/report/dvh_curves.hpp"
#include "app/report/dvh_table.hpp"

// The steps of `check`. They print nothing, and only `calculate_dose` between the first two needs the engine.

namespace braggtrace {

/// The options of `check`, but for the engine's and -o.
std::vector<Option> check_options();

/// An export, read and validated.
struct PlanCheck {
    /// Its grid is the planning system's, if that has a dose.
    Case loaded;
    PlannedDoses planned;
    Tolerances tolerances;
    double point_tolerance_percent = 5;
    std::optional<DoseType> beam_dose_type;
    /// What the reader must know before trusting the verdict.
    std::string caveat;

    /// What `calculate_dose` has to deliver.
    OutputOptions needs() const;
};

PlanCheck load_plan_check(const std::filesystem::path& folder, const Settings& settings);

/// One of the planning system's doses against ours.
struct DoseFinding {
    std::string label;
    /// The index of the beam; nothing for the total of several.
    std::optional<std::size_t> beam;
    const Volume<float>* planned = nullptr;
    /// Of the planned dose's type.
    Volume<float> calculated;
    Comparison comparison;
    std::optional<RangeDifference> range;
};

enum class Verdict { none, pass, fail };

/// It refers to the check that it was made from.
struct Findings {
    /// Our total, of the planned doses' type.
    Volume<float> dose;
    std::string unit;
    /// The total comes first, if the planning system has one.
    std::vector<DoseFinding> doses;
    PointDoses points;
    DvhCurves curves;
    std::vector<DoseFigures> figures;
    Verdict verdict = Verdict::none;
};

Findings evaluate_check(const PlanCheck& check, const DoseResult& result);

/// Writes the report, its figures as JSON and CSV, and our dose, whole or not at all. Returns the names.
std::vector<std::string> write_check_outputs(const PlanCheck& check, const DoseResult& result,
                                             const Findings& findings,
                                             const std::filesystem::path& directory);

}  // namespace braggtrace

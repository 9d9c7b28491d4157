#pragma once

#include <string>

#include "app/dose_workflow.hpp"
#include "app/report/html.hpp"

// The parts of a report that say what was calculated.

namespace braggtrace {

/// The patient's name and ID and the plan's label, to head a report.
std::string patient_and_plan(const Case& loaded);

Html plan_section(const Case& loaded);
/// The machine, the calibration, the overrides and whatever was assumed.
Html model_section(const Case& loaded, const DoseResult& result);
/// The version and the files. `more` are lines for further inputs.
Html inputs_section(const Case& loaded, const std::vector<std::string>& more = {});

}  // namespace braggtrace

#pragma once

#include <filesystem>

#include "kernels/engine.hpp"

namespace braggtrace {

/// How the doses in the export came about, for the report.
extern const char* const demo_dose_caveat;

/// Plans the invented head on the generic machine, and writes what a planning system would export: the CT in
/// `ct`, the structure set, the plan, and the effective dose of the plan and of each beam.
void write_demo_export(const std::filesystem::path& folder, Engine& engine);

}  // namespace braggtrace

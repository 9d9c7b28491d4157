#pragma once

#include <string>
#include <vector>

#include "app/check/plan_check.hpp"
#include "app/run_record.hpp"

// The findings of `check` in its three forms.

namespace braggtrace {

/// "PASS", "FAIL" or "NO VERDICT".
std::string verdict_word(Verdict verdict);
/// What the verdict rests on, as sentences.
std::vector<std::string> verdict_reasons(const PlanCheck& check, const Findings& findings);

Json check_json(const PlanCheck& check, const DoseResult& result, const Findings& findings);

std::string check_page(const PlanCheck& check, const DoseResult& result, const Findings& findings);

/// Calculates, writes the results, prints the findings, and returns the exit code.
int finish_check(const PlanCheck& check, Engine& engine, const std::filesystem::path& directory);

}  // namespace braggtrace

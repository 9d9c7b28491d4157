#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "app/batch/ledger.hpp"

namespace braggtrace {

inline constexpr std::string_view summary_file_name = "summary.csv";

std::string summary_header();
/// A row without an outcome is pending.
std::string summary_line(const std::string& name, const std::optional<RowOutcome>& outcome);

}  // namespace braggtrace

#include "app/batch/summary.hpp"

#include <fmt/format.h>

#include <array>

#include "io/csv.hpp"

namespace braggtrace {
namespace {

/// Their cells are the program's own words and numbers, none of them negative.
constexpr std::array summary_figures{"seconds",  "command",         "backend", "beams",
                                     "spots",    "maximum_dose_gy", "verdict", "gamma_pass_percent",
                                     "scenarios"};

}  // namespace

std::string summary_header() {
    return fmt::format("name,status,message,{}\n", fmt::join(summary_figures, ","));
}

std::string summary_line(const std::string& name, const std::optional<RowOutcome>& outcome) {
    RowOutcome shown = outcome.value_or(RowOutcome());
    std::string line = fmt::format("{},{},{}", csv_text(name), outcome ? shown.status() : "pending",
                                   csv_text(shown.message));
    for (const char* column : summary_figures) line += "," + shown.figures[column];
    return line + '\n';
}

}  // namespace braggtrace

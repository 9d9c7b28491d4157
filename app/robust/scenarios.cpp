#include "app/robust/scenarios.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <map>

#include "core/errors.hpp"
#include "io/text_table.hpp"

namespace braggtrace {
namespace {

constexpr double max_setup_error = 100;  ///< mm
constexpr double max_range_error = 50;   ///< per cent

std::string scenario_name(const Eigen::Vector3d& shift, double percent) {
    std::vector<std::string> parts;
    for (int axis = 0; axis < 3; ++axis) {
        if (shift[axis] != 0) parts.push_back(fmt::format("{} {:+.3g} mm", "xyz"[axis], shift[axis]));
    }
    if (percent != 0) parts.push_back(fmt::format("SPR {:+g} %", percent));
    return parts.empty() ? "nominal" : fmt::format("{}", fmt::join(parts, ", "));
}

/// Where an error is zero, scenarios coincide, and are calculated once.
ScenarioList all_combinations(std::vector<Eigen::Vector3d> directions, double setup,
                              std::vector<double> percents) {
    if (setup == 0) directions.resize(1);
    if (percents.back() == 0) percents.resize(1);
    ScenarioList list;
    for (const Eigen::Vector3d& direction : directions) {
        for (const double percent : percents) list.add(setup * direction, percent);
    }
    return list;
}

std::vector<Eigen::Vector3d> with_faces(std::vector<Eigen::Vector3d> directions) {
    for (int n = 0; n < 6; ++n) directions.emplace_back((n % 2 == 0 ? 1 : -1) * Eigen::Vector3d::Unit(n / 2));
    return directions;
}

enum ScenarioColumn { x_column, y_column, z_column, percent_column, name_column };

/// Units and the words around an axis, as in "Shift X (mm)", do not count.
std::optional<ScenarioColumn> scenario_column(const std::string& heading) {
    std::string word = lower_case(heading);
    std::erase_if(word, [](unsigned char letter) { return std::isalpha(letter) == 0; });
    if (word.starts_with("shift")) word.erase(0, 5);
    if (word.ends_with("mm")) word.resize(word.size() - 2);
    static const std::map<std::string, ScenarioColumn> columns{{"x", x_column},
                                                               {"dx", x_column},
                                                               {"y", y_column},
                                                               {"dy", y_column},
                                                               {"z", z_column},
                                                               {"dz", z_column},
                                                               {"name", name_column},
                                                               {"scenario", name_column},
                                                               {"stoppingpowerpercent", percent_column},
                                                               {"sprpercent", percent_column}};
    if (heading.find('%') != std::string::npos && !word.ends_with("percent")) word += "percent";
    const auto found = columns.find(word);
    return found == columns.end() ? std::nullopt : std::optional(found->second);
}

bool holds_numbers(std::span<const TextRow> rows, std::size_t cell) {
    return std::ranges::any_of(
        rows, [&](const TextRow& row) { return cell < row.cells.size() && parse_number(row.cells[cell]); });
}

/// Which cell holds each column. Remarks are passed over, but unknown numbers may be an error that was meant.
std::map<ScenarioColumn, std::size_t> read_scenario_header(const TextRow& header,
                                                           std::span<const TextRow> body) {
    std::map<ScenarioColumn, std::size_t> cells;
    bool understood = true;
    for (std::size_t n = 0; n < header.cells.size(); ++n) {
        if (header.cells[n].empty()) continue;
        const auto column = scenario_column(header.cells[n]);
        understood &= column ? cells.emplace(*column, n).second : !holds_numbers(body, n);
    }
    if (understood && cells.size() - cells.count(name_column) == 4) return cells;
    throw InputError(
        "line {}: the columns are \"{}\", but must be x, y, z (mm), stopping_power_percent and perhaps "
        "name, once each; a higher stopping power is a shorter range",
        header.line, fmt::join(header.cells, "\", \""));
}

void add_scenario_row(const TextRow& row, const TextRow& header,
                      const std::map<ScenarioColumn, std::size_t>& cells, ScenarioList& list) {
    if (row.cells.size() > header.cells.size()) {
        throw InputError(
            "line {}: more cells than the header has; with decimal commas, part the cells with semicolons",
            row.line);
    }
    const auto text = [&](ScenarioColumn column) {
        return cells.contains(column) && cells.at(column) < row.cells.size() ? row.cells[cells.at(column)]
                                                                             : "";
    };
    const auto number = [&](ScenarioColumn column, double limit) {
        std::string cell = text(column);
        if (column == percent_column && cell.ends_with('%')) cell.pop_back();
        return parse_number_within(cell, -limit, limit,
                                   fmt::format("line {}: {}", row.line, header.cells[cells.at(column)]));
    };
    if (lower_case(text(name_column)) == "total") {
        throw InputError("line {}: a row of totals is no scenario; remove it, or give it another name",
                         row.line);
    }
    const std::array shift{number(x_column, max_setup_error), number(y_column, max_setup_error),
                           number(z_column, max_setup_error)};
    list.add(Eigen::Vector3d(shift.data()), number(percent_column, max_range_error), text(name_column));
}

}  // namespace

void ScenarioList::add(const Eigen::Vector3d& shift, double stopping_power_percent, const std::string& name) {
    errors.push_back({shift, 1 + stopping_power_percent / 100});
    names.push_back(name.empty() ? scenario_name(shift, stopping_power_percent) : name);
}

ScenarioList usual_21_scenarios(double setup, double range_percent) {
    return all_combinations(with_faces({Eigen::Vector3d::Zero()}), setup, {0, -range_percent, range_percent});
}

ScenarioList usual_28_scenarios(double setup, double range_percent) {
    std::vector<Eigen::Vector3d> directions = with_faces({});
    for (int n = 0; n < 8; ++n) {
        directions.push_back(Eigen::Vector3d(n & 1 ? -1 : 1, n & 2 ? -1 : 1, n & 4 ? -1 : 1).normalized());
    }
    return all_combinations(directions, setup, {-range_percent, range_percent});
}

ScenarioList parse_scenarios(std::string_view text) {
    const std::vector<TextRow> rows = parse_table(text);
    const auto header = std::ranges::find_if(rows, [](const TextRow& row) {
        return std::ranges::count_if(
                   row.cells, [](const std::string& cell) { return scenario_column(cell).has_value(); }) > 1;
    });
    if (header == rows.end())
        throw InputError("no header found; start with the line name,x,y,z,stopping_power_percent");
    const std::span body(header + 1, rows.end());
    if (body.empty() || body.size() > max_scenarios) {
        throw InputError("{} scenarios follow the header, but there must be 1 to {}", body.size(),
                         max_scenarios);
    }
    const std::map<ScenarioColumn, std::size_t> cells = read_scenario_header(*header, body);
    ScenarioList list;
    for (const TextRow& row : body) add_scenario_row(row, *header, cells, list);
    return list;
}

std::vector<Option> scenario_options() {
    return {
        {"setup", "MM", "the length of each shift of the isocentre (default 3)"},
        {"range", "PERCENT", "how much the stopping powers are raised and lowered (default 3.5)"},
        {"scenarios", "21|28|FILE", "the usual 21 (default), 14 directions at two ranges, or a CSV list"}};
}

ScenarioList read_scenarios(const Settings& settings) {
    const double setup = settings.number("setup", 0, max_setup_error).value_or(3);
    const double range = settings.percent("range", 0.1, max_range_error).value_or(3.5);
    const std::string choice = settings.text("scenarios").value_or("21");
    if (choice == "21") return usual_21_scenarios(setup, range);
    if (choice == "28") return usual_28_scenarios(setup, range);
    const std::filesystem::path path = settings.path("scenarios");
    const std::string text = read_text_file(path);
    return in_context(path.string(), [&] { return parse_scenarios(text); });
}

}  // namespace braggtrace

#include "io/calibration_reader.hpp"

#include <algorithm>
#include <ranges>

#include "io/text_table.hpp"

namespace braggtrace {
namespace {

constexpr std::string_view generic_calibration_text =
#include "generic_calibration.csv.inc"
    ;

enum class Quantity { other, hu, stopping_power, density, electron_density };
using Quantities = std::vector<Quantity>;

Quantity quantity_named(std::string_view heading) {
    const std::string name = lower_case(heading);
    const auto words = split_text(name, " \t_-.()[]/#*:");
    const auto has = [&](std::initializer_list<std::string_view> starts) {
        return std::ranges::any_of(starts, [&](std::string_view start) {
            return std::ranges::any_of(words, [&](std::string_view word) { return word.starts_with(start); });
        });
    };
    // Mass stopping powers and uncertainties resemble the wanted columns in name only.
    if (has({"uncert", "err", "std", "sigma"}) || (has({"mass"}) && has({"stop"}))) return Quantity::other;
    if (has({"elec", "relativeelec"})) return Quantity::electron_density;
    if (has({"rsp", "spr", "rlsp", "stop", "relativestop"})) return Quantity::stopping_power;
    if (has({"dens", "massdens", "rho"})) return Quantity::density;
    return has({"hu", "hounsfield", "ct"}) ? Quantity::hu : Quantity::other;
}

/// Whether a row is surely data, and no title with a date or a voltage in it.
bool is_mostly_numbers(const TextRow& row) {
    const auto numbers = std::ranges::count_if(
        row.cells, [](const std::string& cell) { return parse_number(cell).has_value(); });
    const auto words = std::ssize(row.cells) - std::ranges::count(row.cells, "") - numbers;
    return numbers >= 2 && (numbers >= words || parse_number(row.cells.front()));
}

struct CalibrationHeader {
    int line = 0;
    Quantities columns;
};

/// What each column holds, if these headings name the columns of `first_row`; else nothing.
template <class Headings>
Quantities quantities_under(const Headings& headings, const TextRow& first_row) {
    Quantities named;
    for (const auto& heading : headings) named.push_back(quantity_named(heading));
    const auto lines_up = [&] {
        const auto count = [&](Quantity quantity) { return std::ranges::count(named, quantity); };
        for (std::size_t column = first_row.cells.size(); column < named.size(); ++column) {
            if (named[column] != Quantity::other) return false;
        }
        return count(Quantity::hu) == 1 && count(Quantity::stopping_power) <= 1 &&
               count(Quantity::density) <= 1 &&
               count(Quantity::stopping_power) + count(Quantity::density) > 0;
    };
    if (named.size() == first_row.cells.size() || (named.size() > first_row.cells.size() && lines_up())) {
        return lines_up() ? named : Quantities();
    }
    // Where blanks part the cells, a heading of several words has fallen apart.
    std::erase(named, Quantity::other);
    named.erase(std::ranges::unique(named).begin(), named.end());
    return named.size() == first_row.cells.size() && lines_up() ? named : Quantities();
}

/// From the nearest header above the data or, as in MCsquare's tables, from a comment.
CalibrationHeader find_calibration_header(std::string_view text, std::span<const TextRow> above,
                                          const TextRow& first_row) {
    for (const TextRow& row : std::views::reverse(above)) {
        if (Quantities found = quantities_under(row.cells, first_row); !found.empty())
            return {row.line, found};
    }
    const std::vector<std::string_view> lines = split_lines(text);
    for (int line = first_row.line - 1; line > 0; --line) {
        if (lines[line - 1].find('#') == std::string_view::npos) continue;
        const auto words = split_text(lines[line - 1], "# \t,;|\"");
        if (Quantities found = quantities_under(words, first_row); !found.empty()) return {line, found};
    }
    throw InputError(
        "no header names the columns of line {}; above it, put one such as \"hu,rsp,density\", \"hu,rsp\" or "
        "\"hu,density\" (mass density; electron density will not do)",
        first_row.line);
}

CalibrationPoint read_calibration_point(const TextRow& row, const Quantities& columns) {
    if (row.cells.size() > columns.size() && parse_number(row.cells.back())) {
        throw InputError(
            "there are more numbers than headings; with decimal commas, part the cells by semicolons");
    }
    const auto read = [&](Quantity quantity, double lowest, double highest,
                          std::string_view what) -> std::optional<double> {
        const auto column = static_cast<std::size_t>(std::ranges::find(columns, quantity) - columns.begin());
        if (column == columns.size()) return std::nullopt;
        return parse_number_within(column < row.cells.size() ? row.cells[column] : "", lowest, highest, what);
    };
    const auto hu = read(Quantity::hu, -32768, 65535, "the CT number");
    const auto stopping_power = read(Quantity::stopping_power, 0, 20, "the relative stopping power");
    const auto density = read(Quantity::density, 0, 25, "the density in g/cm³");
    return {*hu, stopping_power ? *stopping_power : tissue_stopping_power(*density),
            density ? *density : tissue_density(*stopping_power)};
}

std::vector<CalibrationPoint> read_calibration_points(std::span<const TextRow> rows,
                                                      const CalibrationHeader& header) {
    std::vector<CalibrationPoint> points;
    bool rises = false;
    bool falls = false;
    for (const TextRow& row : rows) {
        if (row.line <= header.line || std::ranges::none_of(row.cells, starts_like_number)) continue;
        in_context(fmt::format("line {}", row.line), [&] {
            const CalibrationPoint point = read_calibration_point(row, header.columns);
            rises = rises || (!points.empty() && point.hu > points.back().hu);
            falls = falls || (!points.empty() && point.hu < points.back().hu);
            if (rises && falls) {
                throw InputError("{:g} HU is out of order; sort the rows, and write no thousands separators",
                                 point.hu);
            }
            points.push_back(point);
        });
    }
    if (falls) std::ranges::reverse(points);
    return points;
}

/// The ends of a table serve all CT numbers beyond them, so a table that lacks air or water is dangerous.
void check_calibration_curve(const Calibration& curve) {
    if (curve.points.front().hu > -900 || curve.points.back().hu < 0) {
        throw InputError("the table runs from {:g} to {:g} HU; it must cover air (-1000 HU) and water (0 HU)",
                         curve.points.front().hu, curve.points.back().hu);
    }
    const float air = curve.material(-1000).stopping_power;
    const float water = curve.material(0).stopping_power;
    if (air > 0.2f || water < 0.5f || water > 2) {
        throw InputError(
            "the table gives relative stopping powers of {:.3g} at -1000 HU and {:.3g} at 0 HU, where air "
            "has 0.001 and water 1; check its columns and units",
            air, water);
    }
}

}  // namespace

CalibrationFile parse_calibration(std::string_view text) {
    const std::vector<TextRow> rows = parse_table(without_comments(text));
    const auto first = std::ranges::find_if(rows, is_mostly_numbers);
    if (first == rows.end()) throw InputError("holds no table of CT numbers and stopping powers");
    const CalibrationHeader header = find_calibration_header(text, {rows.begin(), first}, *first);

    CalibrationFile file{{read_calibration_points(rows, header)}, {}};
    check_calibration_curve(file.curve);
    if (std::ranges::count(header.columns, Quantity::stopping_power) == 0) {
        file.note =
            "The calibration gives mass density only. Stopping power was interpolated in density between "
            "reference tissues (air, lung, fat, water, cartilage, bone).";
    }
    return file;
}

CalibrationFile read_calibration(const std::filesystem::path& path) {
    if (path == "generic") return parse_calibration(generic_calibration_text);
    const std::string text = read_text_file(path);
    return in_context(fmt::format("calibration {}", path.string()), [&] { return parse_calibration(text); });
}

}  // namespace braggtrace

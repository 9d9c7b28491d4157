#include "core/physics/water.hpp"

#include <algorithm>
#include <iterator>

namespace braggtrace {
namespace {

// The files' numbers fill the rows in order, without a pair of braces for each.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-braces"
constexpr WaterRangeRow embedded_ranges[] = {
#include "water_range.csv.inc"
};
constexpr WaterDoseRow embedded_doses[] = {
#include "water_dose.csv.inc"
};
constexpr WaterHaloRow embedded_halos[] = {
#include "water_halo.csv.inc"
};
#pragma GCC diagnostic pop

static_assert(std::size(embedded_doses) == std::size(embedded_ranges) * water_dose_rows);
static_assert(std::size(embedded_halos) == std::size(embedded_ranges) * water_halo_rows);

using RangeColumn = float WaterRangeRow::*;

/// The lower of the two rows nearest to `value`, and the place between them on a logarithmic scale.
std::pair<const WaterRangeRow*, double> locate_row(double value, RangeColumn column, const WaterView& water) {
    const WaterRangeRow* upper =
        std::ranges::lower_bound(water.ranges + 1, water.ranges + water.energies - 1, value, {}, column);
    const WaterRangeRow* lower = upper - 1;
    return {lower, std::log(value / lower->*column) / std::log(double{upper->*column} / lower->*column)};
}

/// Range is nearly a power of energy (the Bragg-Kleeman rule), so it is interpolated as one.
double interpolate_power_law(double value, RangeColumn from, RangeColumn to, const WaterView& water) {
    const auto [row, fraction] = locate_row(value, from, water);
    return row[0].*to * std::pow(double{row[1].*to} / row[0].*to, fraction);
}

}  // namespace

WaterView embedded_water() {
    return {embedded_ranges, embedded_doses, embedded_halos, static_cast<int>(std::size(embedded_ranges))};
}

double water_range(double energy, const WaterView& water) {
    return interpolate_power_law(energy, &WaterRangeRow::energy, &WaterRangeRow::range, water);
}

double water_energy(double range, const WaterView& water) {
    return interpolate_power_law(range, &WaterRangeRow::range, &WaterRangeRow::energy, water);
}

Bracket bracket_range(double range, const WaterView& water) {
    const auto [row, fraction] = locate_row(range, &WaterRangeRow::range, water);
    return {static_cast<int>(row - water.ranges), clamped(static_cast<float>(fraction), 0, 1)};
}

}  // namespace braggtrace

#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "app/report/html.hpp"
#include "app/run_record.hpp"
#include "core/analysis/dvh.hpp"

namespace braggtrace {

/// The doses that are quoted for a structure.
inline constexpr std::array<const char*, 5> dvh_figure_names{"mean", "D98", "D95", "D50", "D2"};
inline constexpr std::size_t d95_figure = 2;
inline constexpr std::size_t d2_figure = 4;

struct StructureFigures {
    double volume = 0;  ///< cm³
    double off_grid_percent = 0;
    std::array<double, dvh_figure_names.size()> doses{};
};

/// The figures of all structures for one dose.
struct DoseFigures {
    std::string name;
    std::vector<StructureFigures> structures;
};

DoseFigures dose_figures(std::string name, std::span<const Dvh> dvhs);

/// In cm³, with two digits even for a marker.
std::string volume_text(double volume);

/// A structure's name with its colour and, if part of it is off the dose grid, a warning.
Html structure_label(std::span<const Structure> structures, std::size_t index,
                     const StructureFigures& figures);

/// One row for each structure and dose.
Html dvh_table(std::span<const Structure> structures, std::span<const DoseFigures> doses,
               const std::string& unit);
std::string dvh_table_csv(std::span<const Structure> structures, std::span<const DoseFigures> doses,
                          const std::string& unit);
Json dvh_table_json(std::span<const Structure> structures, std::span<const DoseFigures> doses);

bool is_target(const Structure& structure);
/// Targets first, and the external contour last.
void sort_for_report(std::vector<Structure>& structures);

}  // namespace braggtrace

#include "app/report/dvh_table.hpp"

#include <algorithm>

#include "app/report/chart.hpp"
#include "io/csv.hpp"

namespace braggtrace {

DoseFigures dose_figures(std::string name, std::span<const Dvh> dvhs) {
    DoseFigures figures{std::move(name), {}};
    for (const Dvh& dvh : dvhs) {
        figures.structures.push_back(
            {dvh.volume,
             dvh.off_grid_percent,
             {dvh.mean, dvh.dose_at(98), dvh.dose_at(95), dvh.dose_at(50), dvh.dose_at(2)}});
    }
    return figures;
}

std::string volume_text(double volume) {
    return volume < 1 ? fmt::format("{:.2g}", volume) : fmt::format("{:.1f}", volume);
}

Html structure_label(std::span<const Structure> structures, std::size_t index,
                     const StructureFigures& figures) {
    Html label = legend_entry({distinct_colour(index)}, structures[index].name);
    if (figures.off_grid_percent < 0.05) return label;
    return html("{}<br><small>{:.1f} % is off the dose grid, and counts as 0</small>", label,
                figures.off_grid_percent);
}

Html dvh_table(std::span<const Structure> structures, std::span<const DoseFigures> doses,
               const std::string& unit) {
    TableRow headings{"Structure", "Dose", "Volume, cm³"};
    for (const char* name : dvh_figure_names) headings.push_back(html("{}<br><small>{}</small>", name, unit));
    std::vector<TableRow> rows;
    for (std::size_t s = 0; s < structures.size(); ++s) {
        const StructureFigures& first = doses.front().structures[s];
        TableRow& row = rows.emplace_back(headings.size());
        row[0] = structure_label(structures, s, first);
        row[2] = volume_text(first.volume);
        for (const DoseFigures& dose : doses) {
            row[1] += html("<div>{}</div>", dose.name);
            const auto& figures = dose.structures[s].doses;
            for (std::size_t n = 0; n < figures.size(); ++n)
                row[3 + n] += html("<div>{:.2f}</div>", figures[n]);
        }
    }
    return table(headings, rows, 2);
}

std::string dvh_table_csv(std::span<const Structure> structures, std::span<const DoseFigures> doses,
                          const std::string& unit) {
    std::string text =
        fmt::format("structure,dose,volume_cm3,off_grid_percent,unit,{}\n", fmt::join(dvh_figure_names, ","));
    for (std::size_t s = 0; s < structures.size(); ++s) {
        for (const DoseFigures& dose : doses) {
            const auto& [volume, off_grid_percent, figures] = dose.structures[s];
            text += fmt::format("{},{},{:.4f},{:.2f},{},{:.5g}\n", csv_text(structures[s].name),
                                csv_text(dose.name), volume, off_grid_percent, unit, fmt::join(figures, ","));
        }
    }
    return text;
}

Json dvh_table_json(std::span<const Structure> structures, std::span<const DoseFigures> doses) {
    Json list = Json::array();
    for (std::size_t s = 0; s < structures.size(); ++s) {
        const StructureFigures& first = doses.front().structures[s];
        Json entry{{"name", structures[s].name},
                   {"type", structures[s].type},
                   {"volume_cm3", first.volume},
                   {"off_grid_percent", first.off_grid_percent}};
        for (const DoseFigures& dose : doses) {
            for (std::size_t n = 0; n < dvh_figure_names.size(); ++n) {
                entry["doses"][dose.name][dvh_figure_names[n]] = dose.structures[s].doses[n];
            }
        }
        list.push_back(entry);
    }
    return list;
}

bool is_target(const Structure& structure) {
    return structure.type.ends_with("TV") || structure.type == "TREATED_VOLUME";
}

void sort_for_report(std::vector<Structure>& structures) {
    std::ranges::stable_sort(structures, {}, [](const Structure& structure) {
        return std::pair(!is_target(structure), structure.is_external() || structure.is_accessory());
    });
}

}  // namespace braggtrace

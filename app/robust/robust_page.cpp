#include "app/comparison.hpp"
#include "app/descriptions.hpp"
#include "app/report/case_sections.hpp"
#include "app/report/planes.hpp"
#include "app/report/profiles.hpp"
#include "app/robust/robustness.hpp"
#include "core/analysis/regions.hpp"
#include "core/analysis/sampling.hpp"

namespace braggtrace {
namespace {

constexpr const char* sign_conventions =
    "A shift is added to every isocentre, in DICOM patient coordinates: +x is the patient's left, +y "
    "posterior and +z superior. The beams move that way, as if the patient moved the other way; the dose "
    "grid and the structures stay with the patient. SPR scales the stopping power of every voxel: a higher "
    "one is a shorter range.";

/// Whether a structure ever gets a dose that is worth a line.
bool is_reached(const Robustness& result, std::size_t structure) {
    return result.envelope_figures[1].structures[structure].doses[d2_figure] > 0.01 * result.nominal.highest;
}

Html worst_case_table(const RobustCase& robust, const Robustness& result) {
    const std::vector<Structure>& structures = robust.loaded.structures;
    std::vector<TableRow> rows;
    std::vector<std::string> spared;
    for (std::size_t s = 0; s < structures.size(); ++s) {
        if (!is_reached(result, s) && !is_target(structures[s])) {
            spared.push_back(structures[s].name);
            continue;
        }
        const StructureFigures& nominal = result.nominal_figures.structures[s];
        TableRow& row = rows.emplace_back(7);
        row[0] = html("{}<br><small>{} cm³</small>", structure_label(structures, s, nominal),
                      volume_text(nominal.volume));
        for (std::size_t f = 0; f < dvh_figure_names.size(); ++f) {
            const DoseFigures& worst = result.scenario_figures[result.worst_scenario(robust, s, f)];
            row[1] += html("<div>{}</div>", dvh_figure_names[f]);
            row[2] += html("<div class=\"line\">{}</div>", worst.name);
            row[3] += html("<div><b>{:.2f}</b></div>", worst.structures[s].doses[f]);
            row[4] += html("<div>{:.2f}</div>", nominal.doses[f]);
            row[5] += html("<div>{:.2f}</div>", result.envelope_figures[0].structures[s].doses[f]);
            row[6] += html("<div>{:.2f}</div>", result.envelope_figures[1].structures[s].doses[f]);
        }
    }
    if (structures.empty()) return {};
    const auto in_unit = [&](const char* name) {
        return html("{}<br><small>{}</small>", name, dose_unit(result.type));
    };
    return table({"Structure", "Figure", "Worst scenario", in_unit("Worst"), in_unit("Nominal"),
                  in_unit("Voxel-wise minimum"), in_unit("Voxel-wise maximum")},
                 rows, 3) +
           html(
               "<p class=\"note\">The worst is the highest, except that for a target it is the lowest of all "
               "figures but D2. {}</p>",
               spared.empty()
                   ? ""
                   : fmt::format("D2 stays under 1 % of the maximum dose in: {}.", fmt::join(spared, ", ")));
}

Html envelope_figures(const RobustCase& robust, const Robustness& result) {
    const std::string unit = dose_unit(result.type);
    std::array doses{result.nominal.dose, result.lowest, result.highest};
    for (Volume<float>& dose : doses) scale(dose, type_factor(DoseType::physical, result.type));
    const auto& [nominal, lowest, highest] = doses;
    const Planes planes("centre", {&robust.loaded.patient, robust.loaded.structures},
                        high_dose_centre(nominal), region_to_show(highest));
    const ColourScale colours = dose_scale(maximum(highest), unit);
    const Html maps = planes.backdrop() + planes.figure("Nominal", interpolated(nominal), colours) +
                      planes.figure("Voxel-wise minimum", interpolated(lowest), colours) +
                      planes.figure("Voxel-wise maximum", interpolated(highest), colours);
    const Html profiles =
        profiles_figure(html("Total dose, in the axes of {}", robust.loaded.plan.beams.front().label()),
                        {{"nominal", &nominal, {}},
                         {"minimum", &lowest, {distinct_colour(1), Stroke::dashed}},
                         {"maximum", &highest, {distinct_colour(0), Stroke::dashed}}},
                        unit, robust.loaded.fields.front().patient_from_gantry);
    return section("Dose of all fractions, through the middle of the high dose", maps) +
           section("Profiles", profiles);
}

Html scenario_table(const ScenarioList& scenarios) {
    std::vector<TableRow> rows;
    for (std::size_t n = 0; n < scenarios.errors.size(); ++n) {
        const Scenario& error = scenarios.errors[n];
        rows.push_back({scenarios.names[n], point_text(error.isocentre_shift),
                        html("{:g}", error.stopping_power_scale)});
    }
    return table({"Scenario", "Shift of the isocentre, mm", "Factor on stopping powers"}, rows);
}

}  // namespace

std::vector<std::string> robust_headlines(const RobustCase& robust, const Robustness& result) {
    const std::vector<Structure>& structures = robust.loaded.structures;
    std::vector<std::string> lines;
    for (std::size_t s = 0; s < structures.size(); ++s) {
        if (!is_reached(result, s) && !is_target(structures[s])) continue;
        const std::size_t f = is_target(structures[s]) ? d95_figure : d2_figure;
        const DoseFigures& worst = result.scenario_figures[result.worst_scenario(robust, s, f)];
        lines.push_back(fmt::format("{}: {} is {:.2f} {}, and at worst {:.2f} ({}).", structures[s].name,
                                    dvh_figure_names[f], result.nominal_figures.structures[s].doses[f],
                                    dose_unit(result.type), worst.structures[s].doses[f], worst.name));
    }
    if (structures.empty())
        lines.emplace_back("There is no structure set, and so there are no dose-volume figures.");
    return lines;
}

std::string robust_page(const RobustCase& robust, const Robustness& result) {
    const Case& loaded = robust.loaded;
    const Html header =
        html("<header><h1>Robustness in {} scenarios</h1><p>{}</p>{}<p class=\"note\">{}</p></header>\n",
             robust.scenarios.errors.size(), patient_and_plan(loaded),
             bullet_list(robust_headlines(robust, result)), sign_conventions);
    return page(
        html("Robustness of {}", loaded.plan.label),
        header +
            section("Dose-volume histograms", result.curves.figures() + worst_case_table(robust, result)) +
            plan_section(loaded) + model_section(loaded, result.nominal) + envelope_figures(robust, result) +
            section("Scenarios", scenario_table(robust.scenarios)) + inputs_section(loaded));
}

}  // namespace braggtrace

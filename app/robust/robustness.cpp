#include "app/robust/robustness.hpp"

#include <algorithm>

#include "app/comparison.hpp"
#include "app/stopwatch.hpp"

namespace braggtrace {
namespace {

Json scenarios_json(const ScenarioList& scenarios) {
    Json list = Json::array();
    for (std::size_t n = 0; n < scenarios.errors.size(); ++n) {
        list.push_back({{"name", scenarios.names[n]},
                        {"isocentre_shift_mm", vector_json(scenarios.errors[n].isocentre_shift)},
                        {"stopping_power_scale", scenarios.errors[n].stopping_power_scale}});
    }
    return list;
}

Json robust_json(const RobustCase& robust, const Robustness& result) {
    const std::array whole_doses{result.nominal_figures, result.envelope_figures[0],
                                 result.envelope_figures[1]};
    Json structures = dvh_table_json(robust.loaded.structures, whole_doses);
    for (std::size_t s = 0; s < structures.size(); ++s) {
        for (std::size_t f = 0; f < dvh_figure_names.size(); ++f) {
            const DoseFigures& worst = result.scenario_figures[result.worst_scenario(robust, s, f)];
            structures[s]["worst"][dvh_figure_names[f]] = {{"dose", worst.structures[s].doses[f]},
                                                           {"scenario", worst.name}};
        }
    }
    return {{"unit", dose_unit(result.type)},
            {"scenarios", scenarios_json(robust.scenarios)},
            {"structures", structures},
            {"run", run_record(robust.loaded, result.nominal.backend, result.nominal.device)}};
}

}  // namespace

RobustCase load_robust_case(const Settings& settings) {
    // Not in braces: GCC 12 destroys a nested aggregate twice if a later initialiser throws.
    RobustCase robust;
    robust.output = read_output_options(settings);
    robust.scenarios = read_scenarios(settings);
    robust.loaded = load_case(read_case_options(settings), StructureChoice::all);
    check_output_format(robust.loaded, robust.output);
    sort_for_report(robust.loaded.structures);
    if (const auto list = settings.path("scenarios"); std::filesystem::is_regular_file(list))
        robust.loaded.inputs.push_back(list);
    if (robust.output.rbe && robust.output.rbe->needs_let()) {
        robust.loaded.notes.emplace_back(
            "The variable RBE is applied to the nominal dose only; the scenarios are physical dose.");
    }
    return robust;
}

std::size_t Robustness::worst_scenario(const RobustCase& robust, std::size_t structure,
                                       std::size_t figure) const {
    const double sign = is_target(robust.loaded.structures[structure]) && figure != d2_figure ? -1 : 1;
    const auto badness = [&](const DoseFigures& figures) {
        return sign * figures.structures[structure].doses[figure];
    };
    return std::ranges::max_element(scenario_figures, {}, badness) - scenario_figures.begin();
}

Robustness calculate_robustness(const RobustCase& robust, Engine& engine) {
    const Stopwatch stopwatch;
    const Case& loaded = robust.loaded;
    const DoseType type =
        robust.output.rbe && !robust.output.rbe->needs_let() ? DoseType::effective : DoseType::physical;
    DoseResult nominal = calculate_dose(loaded, engine, robust.output);
    DvhCurves curves(loaded.structures, nominal.highest, dose_unit(type));
    Robustness result{std::move(nominal),
                      Volume<float>(loaded.grid),
                      Volume<float>(loaded.grid),
                      type,
                      std::move(curves),
                      {},
                      {},
                      {}};

    const DvhSampler sampler(loaded.structures, loaded.grid);
    Volume<float> scratch(loaded.grid);
    const auto histograms = [&](std::span<const float> physical) {
        const auto factor = static_cast<float>(type_factor(DoseType::physical, type));
        std::ranges::transform(physical, scratch.values.begin(), [=](float dose) { return factor * dose; });
        zero_outside_external(loaded.structures, loaded.grid, scratch.values);
        return sampler.histograms(scratch);
    };
    result.scenario_figures.resize(robust.scenarios.errors.size());
    const ScenarioVisitor visit = [&](int scenario, std::span<const float> dose) {
        const std::vector<Dvh> dvhs = histograms(dose);
        result.curves.add_to_band(dvhs);
        result.scenario_figures[scenario] = dose_figures(robust.scenarios.names[scenario], dvhs);
    };
    engine.calculate_envelope(loaded.job(), robust.scenarios.errors, result.lowest.values,
                              result.highest.values, loaded.structures.empty() ? ScenarioVisitor() : visit);
    zero_outside_external(loaded.structures, loaded.grid, result.lowest.values);
    zero_outside_external(loaded.structures, loaded.grid, result.highest.values);

    const std::vector<Dvh> nominal_dvhs = histograms(result.nominal.dose.values);
    result.curves.add("nominal", nominal_dvhs, Stroke::solid);
    result.nominal_figures = dose_figures("nominal", nominal_dvhs);
    result.envelope_figures = {dose_figures("voxel-wise minimum", histograms(result.lowest.values)),
                               dose_figures("voxel-wise maximum", histograms(result.highest.values))};
    result.nominal.seconds = stopwatch.seconds();
    return result;
}

std::vector<std::string> write_robust_outputs(const RobustCase& robust, const Robustness& result) {
    const Case& loaded = robust.loaded;
    return write_dose_outputs(loaded, result.nominal, robust.output, [&](OutputFolder& folder, Json& record) {
        for (const auto& [stem, dose] : {std::pair("min", &result.lowest), {"max", &result.highest}}) {
            DoseHeader header = loaded.header;
            header.comment =
                fmt::format("voxel-wise {}imum of {} scenarios", stem, robust.scenarios.errors.size());
            stage_dose(folder, fmt::format("dose_{}", stem), *dose, header, robust.output.format);
        }
        folder.write_text("report.html", robust_page(robust, result));
        folder.write_text("report.json", json_text(robust_json(robust, result)));
        record["scenarios"] = scenarios_json(robust.scenarios);
        if (loaded.structures.empty()) return;
        folder.write_text("dvh.csv", result.curves.csv());
        folder.write_text("structures.csv",
                          dvh_table_csv(loaded.structures, result.scenario_figures, dose_unit(result.type)));
    });
}

}  // namespace braggtrace

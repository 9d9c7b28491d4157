#include "app/check/plan_check.hpp"

#include <algorithm>

#include "app/check/check_report.hpp"
#include "app/check/export_folder.hpp"
#include "core/analysis/sampling.hpp"
#include "core/dose_grid.hpp"

namespace braggtrace {
namespace {

bool is_moved(const CaseOptions& options) {
    return options.other_ct || options.isocentre || options.shift;
}

DoseFinding find_difference(const PlanCheck& check, std::string label, std::optional<std::size_t> beam,
                            const Volume<float>& planned, const Volume<float>& physical) {
    DoseFinding finding{std::move(label), beam, &planned, physical, {}, {}};
    scale(finding.calculated, type_factor(DoseType::physical, check.planned.type));
    finding.comparison = compare_doses(planned, finding.calculated, check.tolerances);
    if (beam) {
        const Eigen::Vector3d direction = -check.loaded.fields[*beam].patient_from_gantry.linear().col(2);
        finding.range = range_difference(planned, finding.calculated, direction);
    }
    return finding;
}

void add_histograms(const PlanCheck& check, Findings& findings) {
    const auto add = [&](const std::string& name, const Volume<float>& dose, Stroke stroke,
                         const DvhSampler& sampler) {
        const std::vector<Dvh> dvhs = sampler.histograms(dose);
        findings.curves.add(name, dvhs, stroke);
        findings.figures.push_back(dose_figures(name, dvhs));
    };
    const DvhSampler sampler(check.loaded.structures, findings.dose.grid);
    if (const auto& total = check.planned.total) {
        const bool same_grid = total->grid.size == findings.dose.grid.size &&
                               total->grid.origin == findings.dose.grid.origin &&
                               total->grid.steps == findings.dose.grid.steps;
        add("planning system", *total, Stroke::solid,
            same_grid ? sampler : DvhSampler(check.loaded.structures, total->grid));
    }
    add("braggtrace", findings.dose, check.planned.total ? Stroke::dashed : Stroke::solid, sampler);
}

Verdict overall_verdict(const Findings& findings, double point_tolerance_percent) {
    Verdict verdict = Verdict::none;
    const auto count = [&](bool passed) {
        verdict = std::max(verdict, passed ? Verdict::pass : Verdict::fail);
    };
    for (const DoseFinding& dose : findings.doses) count(dose.comparison.passed());
    for (const PointDose& row : findings.points.rows) {
        if (const auto passed = row.passed(point_tolerance_percent)) count(*passed);
    }
    return verdict;
}

}  // namespace

std::vector<Option> check_options() {
    return join_options(
        {{{"rtplan", "FILE|LABEL", "the plan to check, if the folder holds several"},
          {"ct-dir", "DIR", "the CT, if it lies elsewhere"},
          {"dose", "FILE...", "the planning system's doses, if the folder leaves a choice"}},
         case_options(),
         tolerance_options(),
         {{"beam-dose-type", "TYPE", "physical or effective: how to read the plan's BeamDose"},
          {"point-tolerance", "PERCENT", "how far BeamDose may differ (5)"}}});
}

OutputOptions PlanCheck::needs() const {
    OutputOptions output;
    for (std::size_t n = 0; n < planned.beams.size(); ++n) {
        const std::vector<Prescription>& groups = loaded.plan.beams[n].prescriptions;
        output.per_beam |= planned.beams[n] || std::ranges::any_of(groups, [](const Prescription& group) {
                               return group.dose && group.dose_point;
                           });
    }
    return output;
}

PlanCheck load_plan_check(const std::filesystem::path& folder, const Settings& settings) {
    PlanCheck check;
    check.tolerances = read_tolerances(settings);
    check.point_tolerance_percent =
        settings.percent("point-tolerance", 0.1, 100).value_or(check.point_tolerance_percent);
    check.beam_dose_type = read_dose_type(settings, "beam-dose-type");
    std::vector<std::filesystem::path> chosen_doses;
    for (const std::string& dose : settings.texts("dose"))
        chosen_doses.push_back(settings.resolve("dose", dose));

    const ExportFolder found = search_export(folder, read_case_options(settings),
                                             settings.text("rtplan").value_or(""), chosen_doses);
    check.loaded = load_case(found.options, StructureChoice::all);
    sort_for_report(check.loaded.structures);
    check.planned = read_planned_doses(found.doses, check.loaded);
    check.planned.notes.insert(check.planned.notes.end(), found.notes.begin(), found.notes.end());
    for (const DicomFile& dose : found.doses) check.loaded.inputs.push_back(dose.path());
    if (const Volume<float>* dose = check.planned.first(); dose && is_orthogonal(dose->grid))
        check.loaded.grid = dose->grid;
    if (check.planned.is_our_own) {
        check.caveat =
            "The planning system's dose was itself written by braggtrace, so this is no independent check.";
    } else if (is_moved(check.loaded.options)) {
        check.caveat =
            "The plan was moved or put on another CT, but its doses and dose points stay where they were.";
    }
    return check;
}

Findings evaluate_check(const PlanCheck& check, const DoseResult& result) {
    const Case& loaded = check.loaded;
    const std::string unit = dose_unit(check.planned.type);
    Findings findings{result.dose, unit, {}, {}, {loaded.structures, maximum(result.dose), unit}, {}};
    scale(findings.dose, type_factor(DoseType::physical, check.planned.type));

    if (const auto& total = check.planned.total) {
        const auto only_beam = loaded.fields.size() == 1 ? std::optional<std::size_t>(0) : std::nullopt;
        findings.doses.push_back(find_difference(check, "total", only_beam, *total, result.dose));
    }
    for (std::size_t n = 0; n < check.planned.beams.size(); ++n) {
        if (const auto& planned = check.planned.beams[n]) {
            findings.doses.push_back(
                find_difference(check, loaded.plan.beams[n].label(), n, *planned, result.beams[n]));
        }
    }
    findings.points = compare_point_doses(loaded.plan, result.beams, check.beam_dose_type);
    add_histograms(check, findings);
    findings.verdict = overall_verdict(findings, check.point_tolerance_percent);
    return findings;
}

std::vector<std::string> write_check_outputs(const PlanCheck& check, const DoseResult& result,
                                             const Findings& findings,
                                             const std::filesystem::path& directory) {
    const Case& loaded = check.loaded;
    OutputOptions output;
    output.directory = directory;
    return write_dose_outputs(loaded, result, output, [&](OutputFolder& folder, Json& /*record*/) {
        folder.write_text("report.html", check_page(check, result, findings));
        folder.write_text("report.json", json_text(check_json(check, result, findings)));
        if (loaded.structures.empty()) return;
        folder.write_text("dvh.csv", findings.curves.csv());
        folder.write_text("structures.csv",
                          dvh_table_csv(loaded.structures, findings.figures, findings.unit));
    });
}

}  // namespace braggtrace

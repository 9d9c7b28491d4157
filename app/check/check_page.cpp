#include <algorithm>

#include "app/check/check_report.hpp"
#include "app/descriptions.hpp"
#include "app/report/case_sections.hpp"
#include "app/report/planes.hpp"
#include "app/report/profiles.hpp"
#include "core/analysis/regions.hpp"
#include "core/analysis/sampling.hpp"
#include "io/text.hpp"

namespace braggtrace {
namespace {

Html judged(const Html& figure, bool passed) {
    return html(R"({} <b class="{}">{}</b>)", figure, passed ? "pass" : "fail", passed ? "pass" : "FAIL");
}

Html verdict_header(const PlanCheck& check, const Findings& findings) {
    const std::string word = verdict_word(findings.verdict);
    return html("<header class=\"{}\"><h1>Plan check: {}</h1><p>{}</p>{}<p><b>{}</b></p></header>\n",
                lower_case(word), word, patient_and_plan(check.loaded),
                bullet_list(verdict_reasons(check, findings)), check.caveat);
}

Html agreement_table(const PlanCheck& check, const Findings& findings) {
    if (findings.doses.empty()) return {};
    const bool has_range =
        std::ranges::any_of(findings.doses, [](const DoseFinding& dose) { return dose.range.has_value(); });
    TableRow headings{"Dose", "Points"};
    for (const GammaCriterion& criterion : check.tolerances.criteria)
        headings.push_back(html("Gamma<br>{}", describe(criterion)));
    headings.insert(headings.end(), {"High dose", "Mean difference", "Largest difference"});
    if (has_range) headings.emplace_back("Range, mm");

    std::vector<TableRow> rows;
    for (const DoseFinding& dose : findings.doses) {
        const DoseDifference& difference = dose.comparison.difference;
        TableRow& row = rows.emplace_back(TableRow{dose.label, html("{}", difference.points)});
        if (difference.points_outside > 0)
            row.back() += html("<br><small>{} off our grid</small>", difference.points_outside);
        for (const GammaVerdict& gamma : dose.comparison.gammas) {
            row.push_back(judged(html("{:.2f} %", gamma.result.pass_percent()), gamma.passed));
        }
        row.push_back(html("{:+.1f} %", difference.high_dose_percent));
        row.push_back(html("{:+.1f} %<br><small>{:+.3f} {}</small>", dose.comparison.percent(difference.mean),
                           difference.mean, findings.unit));
        row.push_back(html("{:+.1f} %<br><small>at {} mm</small>",
                           dose.comparison.percent(difference.largest), point_text(difference.largest_at)));
        if (dose.range)
            row.push_back(html("{:+.1f}<br><small>{:+.1f} to {:+.1f}</small>", dose.range->median,
                               dose.range->low, dose.range->high));
        row.resize(headings.size());
    }
    return table(headings, rows) +
           html(
               R"(<p class="note">Differences are braggtrace minus the planning system, at its voxels above {:g} % of its )"
               "maximum and in per cent of that maximum; {:g} % of them must pass gamma. High dose compares "
               "the mean above 80 % of the maximum. {}</p>\n",
               check.tolerances.criteria.front().threshold_percent, check.tolerances.pass_percent,
               has_range ? "Range is the depth of the distal 80 %, as the median over rays along the beam "
                           "with the 5th to 95th percentile; a positive figure means that braggtrace reaches "
                           "deeper."
                         : "Export each beam's dose to compare beams and their ranges.");
}

Html point_table(const PlanCheck& check, const PointDoses& points) {
    std::vector<TableRow> rows;
    for (const PointDose& point : points.rows) {
        const std::string unit = point.type ? dose_unit(*point.type) : "Gy or Gy(RBE)";
        TableRow& row = rows.emplace_back(TableRow{point.label,
                                                   point_text(point.point),
                                                   html("{:.3f} {}", point.planned, unit),
                                                   point.calculated ? "" : "off the grid",
                                                   {}});
        for (const DoseType reading : {DoseType::physical, DoseType::effective}) {
            if (!point.calculated || point.type.value_or(reading) != reading) continue;
            const Html difference = html("{:+.1f} %", point.difference_percent(reading));
            const std::optional<bool> passed = point.passed(check.point_tolerance_percent);
            row[3] += html("<div>{:.3f} {}</div>",
                           *point.calculated * type_factor(DoseType::physical, reading), dose_unit(reading));
            row[4] += html("<div>{}</div>", passed ? judged(difference, *passed) : difference);
        }
    }
    if (rows.empty()) return {};
    return table({"BeamDose of one fraction", "Point, mm", "Plan", "braggtrace", "Difference, of the sum"},
                 rows) +
           html(
               "<p class=\"note\">{} Differences are in per cent of the sum at the point, and may be ±{:g} "
               "%.</p>\n",
               points.reading, check.point_tolerance_percent);
}

/// The difference and the gamma of one dose.
Html disagreement_figures(const Planes& planes, const DoseFinding& dose, const std::string& unit) {
    // Some systems give no dose in air, which would drown every real difference.
    const Planes::Map planned = voxel_by_voxel(*dose.planned, 0);
    const Volume<float> on_their_grid = resample(dose.calculated, dose.planned->grid);
    const Planes::Map calculated = voxel_by_voxel(on_their_grid, -1);
    const auto peak = static_cast<float>(dose.comparison.difference.reference_maximum);
    const auto difference = [&](const Eigen::Vector3d& point) {
        const float theirs = planned(point);
        const float ours = calculated(point);
        return std::max(theirs, ours) > 0.05f * peak ? 100 * (ours - theirs) / peak : std::nanf("");
    };
    const auto& [criterion, result, passed] = dose.comparison.gammas.front();
    const Volume<float> gamma =
        gamma_map(planes.crossed_voxels(*dose.planned), peak, dose.calculated, criterion);
    return planes.figure(html("braggtrace minus the planning system, in per cent of {:.2f} {}", peak, unit),
                         difference, difference_scale(10, "%")) +
           planes.figure(html("Gamma {}: blue passes, orange fails", describe(criterion)),
                         voxel_by_voxel(gamma, gamma_not_counted), gamma_scale());
}

Html dose_maps(const PlanCheck& check, const Findings& findings) {
    const Volume<float>& shown = check.planned.total ? *check.planned.total : findings.dose;
    const Planes planes("centre", {&check.loaded.patient, check.loaded.structures}, high_dose_centre(shown),
                        region_to_show(shown));
    const ColourScale scale = dose_scale(std::max(maximum(shown), maximum(findings.dose)), findings.unit);
    Html figures = planes.backdrop();
    if (check.planned.total) figures += planes.figure("Planning system", interpolated(shown), scale);
    figures += planes.figure("braggtrace", interpolated(findings.dose), scale);
    if (check.planned.total) figures += disagreement_figures(planes, findings.doses.front(), findings.unit);
    if (check.planned.total) {
        figures += html(
            "<p class=\"note\">The difference is shown where either dose exceeds 5 % of the maximum. Voxels "
            "to which the planning system gives no dose at all, as some do in air, are left out of it and of "
            "gamma, but not out of the histograms.</p>");
    }
    return section("Dose of all fractions, through the middle of the high dose", figures);
}

/// The central planes can miss every failing point, so the worst dose is also cut where most of them lie.
Html failure_maps(const PlanCheck& check, const Findings& findings) {
    const auto worst = std::ranges::min_element(findings.doses, {}, [](const DoseFinding& dose) {
        return dose.comparison.gammas.front().result.pass_percent();
    });
    if (worst == findings.doses.end()) return {};
    const GammaResult& result = worst->comparison.gammas.front().result;
    if (result.failed.empty()) return {};
    std::vector<Eigen::Vector3d> failed(result.failed.size());
    std::ranges::transform(result.failed, failed.begin(),
                           [&](std::size_t offset) { return voxel_centre(worst->planned->grid, offset); });
    const Planes planes("failures", {&check.loaded.patient, check.loaded.structures}, densest_point(failed),
                        region_to_show(*worst->planned));
    return section(html("Where most points fail ({}: {} of {})", worst->label, failed.size(), result.points),
                   planes.backdrop() + disagreement_figures(planes, *worst, findings.unit));
}

Html profile_figures(const PlanCheck& check, const Findings& findings) {
    const auto doses_of = [](const Volume<float>* planned, const Volume<float>& calculated) {
        std::vector<ProfiledDose> doses{
            {"braggtrace", &calculated, {distinct_colour(0), planned ? Stroke::dashed : Stroke::solid}}};
        if (planned) doses.insert(doses.begin(), {"planning system", planned, {distinct_colour(1)}});
        return doses;
    };
    Html figures;
    std::vector<Eigen::Vector3d> axes_shown;
    for (std::size_t n = 0; n < check.loaded.fields.size(); ++n) {
        const Eigen::Isometry3d& frame = check.loaded.fields[n].patient_from_gantry;
        const std::string label = check.loaded.plan.beams[n].label();
        const auto own = std::ranges::find(findings.doses, n, &DoseFinding::beam);
        const auto is_parallel = [&](const Eigen::Vector3d& axis) {
            return std::abs(axis.dot(frame.linear().col(2))) > 0.999;
        };
        if (own != findings.doses.end()) {
            figures += profiles_figure(html("Dose of {}", label), doses_of(own->planned, own->calculated),
                                       findings.unit, frame);
        } else if (std::ranges::none_of(axes_shown, is_parallel)) {
            axes_shown.emplace_back(frame.linear().col(2));
            figures += profiles_figure(
                html("Total dose, in the axes of {}", label),
                doses_of(check.planned.total ? &*check.planned.total : nullptr, findings.dose), findings.unit,
                frame);
        }
    }
    return figures;
}

}  // namespace

std::string check_page(const PlanCheck& check, const DoseResult& result, const Findings& findings) {
    const Case& loaded = check.loaded;
    return page(
        html("Plan check of {}: {}", loaded.plan.label, verdict_word(findings.verdict)),
        verdict_header(check, findings) +
            section("Agreement", agreement_table(check, findings) + point_table(check, findings.points)) +
            plan_section(loaded) + model_section(loaded, result) + dose_maps(check, findings) +
            failure_maps(check, findings) + section("Profiles", profile_figures(check, findings)) +
            section(
                "Dose-volume histograms",
                findings.curves.figures() + dvh_table(loaded.structures, findings.figures, findings.unit)) +
            inputs_section(loaded, check.planned.notes));
}

}  // namespace braggtrace

#include <cctype>

#include "app/check/check_report.hpp"
#include "io/text.hpp"

namespace braggtrace {
namespace {

std::string capitalised(std::string text) {
    text.front() = static_cast<char>(std::toupper(text.front()));
    return text;
}

std::string dose_reason(const DoseFinding& dose, const Tolerances& tolerances) {
    std::vector<std::string> rates;
    rates.reserve(dose.comparison.gammas.size());
    for (const GammaVerdict& gamma : dose.comparison.gammas) {
        rates.push_back(fmt::format(
            "{:.2f} % pass gamma {}{}", gamma.result.pass_percent(), describe(gamma.criterion),
            gamma.passed ? "" : fmt::format(", UNDER the {:g} % needed", tolerances.pass_percent)));
    }
    const std::string range = dose.range ? fmt::format("; range {:+.1f} mm", dose.range->median) : "";
    return fmt::format("{}: {}; high dose {:+.1f} %{}.", capitalised(dose.label), fmt::join(rates, "; "),
                       dose.comparison.difference.high_dose_percent, range);
}

std::string point_reason(const PointDose& row, double tolerance) {
    const std::string start = "BeamDose, " + row.label;
    if (!row.calculated) return start + ": its point lies off the dose grid; no verdict.";
    if (!row.type) {
        return fmt::format("{}: {:+.1f} % if it is physical dose, {:+.1f} % if effective; no verdict.", start,
                           row.difference_percent(DoseType::physical),
                           row.difference_percent(DoseType::effective));
    }
    return fmt::format("{}: {:.3f} {} a fraction against the plan's {:.3f}; {:+.1f} %, {} ±{:g} %.", start,
                       *row.calculated * type_factor(DoseType::physical, *row.type), dose_unit(*row.type),
                       row.planned, row.difference_percent(*row.type),
                       *row.passed(tolerance) ? "within" : "OUTSIDE", tolerance);
}

Json dose_finding_json(const DoseFinding& dose, const Plan& plan) {
    Json json{{"label", dose.label}};
    if (dose.beam) json["beam_number"] = plan.beams[*dose.beam].number;
    json.update(comparison_json(dose.comparison));
    if (const auto& range = dose.range) {
        json["range_difference_mm"] = {
            {"median", range->median}, {"p5", range->low}, {"p95", range->high}, {"rays", range->rays}};
    }
    return json;
}

Json point_dose_json(const PointDose& row, double tolerance) {
    Json json{{"label", row.label},
              {"point_mm", vector_json(row.point)},
              {"planned", row.planned},
              {"planned_unit", row.type ? Json(dose_unit(*row.type)) : Json()}};
    for (const DoseType reading : {DoseType::physical, DoseType::effective}) {
        if (!row.calculated || row.type.value_or(reading) != reading) continue;
        json[reading == DoseType::physical ? "physical" : "effective"] = {
            {"calculated", *row.calculated * type_factor(DoseType::physical, reading)},
            {"difference_percent", row.difference_percent(reading)}};
    }
    const std::optional<bool> passed = row.passed(tolerance);
    json["passed"] = passed ? Json(*passed) : Json();
    return json;
}

}  // namespace

std::string verdict_word(Verdict verdict) {
    if (verdict == Verdict::none) return "NO VERDICT";
    return verdict == Verdict::pass ? "PASS" : "FAIL";
}

std::vector<std::string> verdict_reasons(const PlanCheck& check, const Findings& findings) {
    std::vector<std::string> reasons;
    reasons.reserve(findings.doses.size());
    for (const DoseFinding& dose : findings.doses) reasons.push_back(dose_reason(dose, check.tolerances));
    if (findings.doses.empty())
        reasons.emplace_back(
            "No dose of the planning system was found for this plan, so there is no gamma test.");
    for (const PointDose& row : findings.points.rows) {
        const bool is_whole = row.planned == row.planned_sum;
        if (is_whole || row.passed(check.point_tolerance_percent) == false) {
            reasons.push_back(point_reason(row, check.point_tolerance_percent));
        }
    }
    if (findings.doses.empty() && findings.points.rows.empty())
        reasons.emplace_back("Nor does the plan state a BeamDose at a point.");
    return reasons;
}

Json check_json(const PlanCheck& check, const DoseResult& result, const Findings& findings) {
    Json json{{"verdict", lower_case(verdict_word(findings.verdict))},
              {"reasons", verdict_reasons(check, findings)},
              {"caveat", check.caveat},
              {"unit", findings.unit},
              {"tolerance_percent", check.tolerances.pass_percent},
              {"point_tolerance_percent", check.point_tolerance_percent},
              {"doses", Json::array()},
              {"beam_dose_reading", findings.points.reading},
              {"point_doses", Json::array()},
              {"structures", dvh_table_json(check.loaded.structures, findings.figures)},
              {"matched", check.planned.notes},
              {"run", run_record(check.loaded, result.backend, result.device)}};
    for (const DoseFinding& dose : findings.doses)
        json["doses"].push_back(dose_finding_json(dose, check.loaded.plan));
    for (const PointDose& row : findings.points.rows)
        json["point_doses"].push_back(point_dose_json(row, check.point_tolerance_percent));
    if (check.planned.total) json["gamma_pass_percent"] = json["doses"][0]["gamma_pass_percent"];
    return json;
}

}  // namespace braggtrace

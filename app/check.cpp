#include "app/check/check_report.hpp"
#include "app/command.hpp"
#include "app/descriptions.hpp"
#include "app/engine_choice.hpp"

namespace braggtrace {
namespace {

int run_check_command(const Settings& settings) {
    settings.require({"machine", "calibration", "output-directory"});
    EngineChoice choice(read_engine_options(settings));
    const PlanCheck check = load_plan_check(settings.operands.front(), settings);
    return finish_check(check, *choice.take(check.loaded.job()), settings.path("output-directory"));
}

}  // namespace

int finish_check(const PlanCheck& check, Engine& engine, const std::filesystem::path& directory) {
    const DoseResult result = calculate_dose(check.loaded, engine, check.needs());
    const Findings findings = evaluate_check(check, result);
    const std::vector<std::string> names = write_check_outputs(check, result, findings, directory);

    std::vector<std::string> verdict = verdict_reasons(check, findings);
    for (const std::string& line : {findings.points.reading, check.caveat}) {
        if (!line.empty()) verdict.push_back(line);
    }
    fmt::print("{}{}{}{}{}", describe_case(check.loaded), labelled_lines("Doses", check.planned.notes),
               describe_backend(result), labelled_lines(verdict_word(findings.verdict), verdict),
               describe_outputs(names, directory));
    return findings.verdict == Verdict::fail ? exit_outside_tolerance : exit_done;
}

Command check_command() {
    return {"check",
            {"FOLDER"},
            "Recalculate an exported plan, compare with the planning system, and write a report.",
            join_options({{output_directory_option}, check_options(), engine_options()}),
            run_check_command};
}

}  // namespace braggtrace

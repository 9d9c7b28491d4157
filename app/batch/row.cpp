#include "app/batch/row.hpp"

#include <fmt/format.h>

#include "app/check/check_report.hpp"
#include "app/command_line.hpp"
#include "app/robust/robustness.hpp"
#include "core/errors.hpp"
#include "io/text.hpp"

namespace braggtrace {
namespace {

namespace fs = std::filesystem;

Command row_command(std::string_view name) {
    if (name == "check") return check_command();
    return name == "robust" ? robust_command() : dose_command();
}

/// A manifest with the columns of `dose` serves for `check` too.
void find_export_folder(RowTask& task) {
    std::error_code absent;
    if (!task.folder.empty()) return;
    if (const fs::path plan = task.settings.path("rtplan"); fs::is_regular_file(plan, absent)) {
        task.folder = fs::absolute(plan).parent_path();
    } else if (task.settings.has("ct-dir")) {
        task.folder = task.settings.path("ct-dir");
        task.settings.erase("ct-dir");
    } else {
        throw InputError("a check needs the exported folder; give it in the column \"folder\"");
    }
}

std::string spelled_in_full(const fs::path& path, const std::string& otherwise) {
    std::error_code absent;
    return fs::exists(path, absent) ? fs::absolute(path).lexically_normal().string() : otherwise;
}

RowResult row_result(const RowTask& task, const Case& loaded, const DoseResult& dose,
                     const std::vector<std::string>& names, std::vector<std::string> sentences) {
    RowResult result;
    sentences.insert(sentences.end(), loaded.notes.begin(), loaded.notes.end());
    if (!task.unused.empty())
        sentences.push_back(
            fmt::format("A {} row does not use {}.", task.command, fmt::join(task.unused, ", ")));
    result.message = fmt::format("{}", fmt::join(sentences, " "));
    std::size_t spots = 0;
    for (const Beam& beam : loaded.plan.beams) spots += beam.spot_count();
    result.figures = {{"backend", dose.backend},
                      {"beams", std::to_string(loaded.plan.beams.size())},
                      {"spots", std::to_string(spots)},
                      {"maximum_dose_gy", fmt::format("{:.6g}", dose.highest)}};
    result.inputs = loaded.inputs;
    for (const std::string& name : names)
        result.outputs.push_back(task.settings.path("output-directory") / name);
    result.frame_of_reference = loaded.header.frame_of_reference;
    return result;
}

RowResult run_dose_row(const RowTask& task, CardPool& cards) {
    const OutputOptions output = read_output_options(task.settings);
    const Case loaded = load_case(read_case_options(task.settings));
    check_output_format(loaded, output);
    const DoseResult dose = calculate_dose(loaded, *cards.engine_for(task.settings), output);
    return row_result(task, loaded, dose, write_dose_outputs(loaded, dose, output), {});
}

RowResult run_check_row(const RowTask& task, CardPool& cards) {
    const PlanCheck check = load_plan_check(task.folder, task.settings);
    const DoseResult dose = calculate_dose(check.loaded, *cards.engine_for(task.settings), check.needs());
    const Findings findings = evaluate_check(check, dose);
    const auto names = write_check_outputs(check, dose, findings, task.settings.path("output-directory"));
    std::vector<std::string> reasons = verdict_reasons(check, findings);
    if (!check.caveat.empty()) reasons.push_back(check.caveat);

    RowResult result = row_result(task, check.loaded, dose, names, reasons);
    result.exit_code = findings.verdict == Verdict::fail ? exit_outside_tolerance : exit_done;
    result.figures["verdict"] = lower_case(verdict_word(findings.verdict));
    if (check.planned.total) {
        result.figures["gamma_pass_percent"] =
            fmt::format("{:.2f}", findings.doses.front().comparison.gammas.front().result.pass_percent());
    }
    return result;
}

RowResult run_robust_row(const RowTask& task, CardPool& cards) {
    const RobustCase robust = load_robust_case(task.settings);
    const Robustness spread = calculate_robustness(robust, *cards.engine_for(task.settings));
    RowResult result = row_result(task, robust.loaded, spread.nominal, write_robust_outputs(robust, spread),
                                  robust_headlines(robust, spread));
    result.figures["scenarios"] = std::to_string(robust.scenarios.errors.size());
    return result;
}

}  // namespace

std::vector<Option> row_options() {
    std::vector<Option> options;
    for (const Command& command : {dose_command(), check_command(), robust_command()}) {
        for (const Option& option : command.options) {
            if (find_option(options, option.name) == nullptr) options.push_back(option);
        }
    }
    return options;
}

std::vector<Option> manifest_columns() {
    return join_options(
        {{{"folder", "DIR", "the export that a check searches"}}, options_of(batch_command())});
}

std::string RowTask::recipe() const {
    std::string text = fmt::format("{} {}\n", command, spelled_in_full(folder, ""));
    for (const Option& option : row_options()) {
        // These say where a row runs and goes, or follow below.
        if (option.name == "backend" || option.name == "gpu-id" || option.name == "output-directory" ||
            option.name == "machine")
            continue;
        for (const std::string& value : settings.texts(option.name)) {
            text += fmt::format("{} {}\n", option.name,
                                spelled_in_full(settings.resolve(option.name, value), value));
        }
    }
    for (const auto& [name, file] : read_case_options(settings).machines)
        text += fmt::format("machine {} {}\n", name, spelled_in_full(file, file));
    return text;
}

RowTask make_row_task(const Manifest& manifest, const ManifestRow& row, const Settings& defaults) {
    const Settings own = manifest.settings_of(row);
    const std::vector<Option> columns = manifest_columns();
    RowTask task{"", own, own.path("folder"), {}};
    if (own.has("config-file")) task.settings.fill_from(config_for(columns, own.path("config-file")));
    task.settings.fill_from(defaults);
    task.command = task.settings.choice("command", {"dose", "check", "robust"});

    const Command command = row_command(task.command);
    for (const Option& option : columns) {
        if (find_option(command.options, option.name) != nullptr || !task.settings.has(option.name)) continue;
        const bool is_used = option.name == "command" || option.name == "config-file" ||
                             (option.name == "folder" && task.command == "check");
        if (own.has(option.name) && !is_used) task.unused.emplace_back(option.name);
        task.settings.erase(option.name);
    }
    task.settings.erase("output-directory");
    task.settings.add(output_directory_option, fs::absolute(defaults.path("output-directory")) / row.name);
    if (task.command == "check") {
        find_export_folder(task);
    } else {
        task.settings.require({"ct-dir", "rtplan"});
    }
    return task;
}

RowResult run_row(const RowTask& task, CardPool& cards) {
    if (const fs::path folder = task.settings.path("output-directory"); fs::is_symlink(folder))
        throw InputError("{}: is a link, which may lead out of the output folder; remove it",
                         folder.string());
    if (task.command == "check") return run_check_row(task, cards);
    return task.command == "robust" ? run_robust_row(task, cards) : run_dose_row(task, cards);
}

}  // namespace braggtrace

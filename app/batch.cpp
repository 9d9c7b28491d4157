#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>

#include "app/batch/batch_run.hpp"
#include "app/batch/summary.hpp"
#include "app/command.hpp"
#include "app/descriptions.hpp"
#include "app/dose_options.hpp"
#include "core/parallel.hpp"
#include "io/dicom_file.hpp"
#include "io/dicom_setup.hpp"
#include "io/output_folder.hpp"

namespace braggtrace {
namespace {

/// Tells a process that it carries on the run of one that lost a card.
constexpr const char* batch_run_variable = "BRAGGTRACE_BATCH_RUN";

/// Refuses at once what would fail every row.
void require_columns(const Manifest& manifest, const Settings& settings) {
    const auto is_given = [&](std::string_view name) {
        return settings.has(name) || find_option(manifest.columns, name) != nullptr;
    };
    if (find_option(manifest.columns, "config-file") != nullptr) return;
    std::vector<std::string_view> missing{"machine", "calibration"};
    if (!is_given("command")) missing.insert(missing.begin(), {"ct-dir", "rtplan"});
    std::erase_if(missing, is_given);
    if (missing.empty()) return;
    throw InputError("{}: no row has {}; add the column, or give --{} for all rows",
                     settings.operands.front(), fmt::join(missing, " or "), fmt::join(missing, " and --"));
}

/// A row has steps that only one thread can do, so half of the threads lead a row and the others help.
int default_job_count() {
    const int threads = thread_count();
    return std::clamp(threads / 2, std::min(threads, 4), 32);
}

/// Replaces this process with the same command, which resumes.
[[noreturn]] void carry_on_in_new_process(const std::string& run) {
    fmt::print(stderr, "A device error has left CUDA unusable in this process; carrying on in a new one.\n");
    std::ifstream command_line("/proc/self/cmdline");
    std::vector<std::string> words;
    for (std::string word; std::getline(command_line, word, '\0');) words.push_back(word);
    std::vector<char*> arguments(words.size() + 1, nullptr);
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });

    std::string marker = fmt::format("{}={}", batch_run_variable, run);
    std::vector<char*> environment;
    if (secure_getenv(batch_run_variable) == nullptr) environment.push_back(marker.data());
    for (char** entry = environ; *entry != nullptr; ++entry) environment.push_back(*entry);
    environment.push_back(nullptr);
    execve("/proc/self/exe", arguments.data(), environment.data());
    throw SystemError("cannot start again ({}); repeat the command to resume",
                      std::generic_category().message(errno));
}

int run_batch_command(const Settings& settings) {
    settings.require({"output-directory"});
    const Manifest manifest = read_manifest(settings.operands.front(), manifest_columns());
    require_columns(manifest, settings);
    const auto rows = rows_of_shard(manifest, settings.text("shard").value_or("1/1"));
    const int jobs = settings.integer("jobs", 1, 256).value_or(default_job_count());
    // Refuses an output folder that cannot take the summary, or where it would replace the manifest.
    OutputFolder(settings.path("output-directory"), {settings.operands.front()})
        .stage(std::string(summary_file_name));

    set_up_dcmtk();
    recycle_buffers();
    const char* const carried_on = secure_getenv(batch_run_variable);
    const std::string run = carried_on != nullptr ? carried_on : new_uid();
    const BatchRun batch(manifest, settings, run);
    CardPool cards;
    Progress progress(rows.size(), stderr);
    batch.run_rows(rows, jobs, cards, progress);
    progress.clear_terminal();
    if (cards.has_lost_a_card()) carry_on_in_new_process(run);
    fmt::print("{}{}", labelled_line("Rows", progress.totals()),
               labelled_line("Wrote", batch.write_summary().string()));
    return progress.exit_code();
}

}  // namespace

Command batch_command() {
    std::vector<Option> defaults = row_options();
    *std::ranges::find(defaults, gpu_list_option.name, &Option::name) = gpu_list_option;
    std::ranges::find(defaults, "backend", &Option::name)->help =
        "where to calculate (default: a GPU, if one works)";
    return {"batch",
            {"MANIFEST.csv"},
            "Run dose, check or robust for each row of a table. Repeat the command to resume.",
            join_options(
                {{{"shard", "I/N", "only every Nth row, from the Ith on: one task of a job array"},
                  {"jobs", "N", "the rows in flight, each with its CT in memory (default: half the threads)"},
                  row_command_option},
                 defaults}),
            run_batch_command};
}

}  // namespace braggtrace

#include "app/batch/batch_run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/batch/summary.hpp"
#include "app/command.hpp"
#include "core/parallel.hpp"
#include "io/output_folder.hpp"

namespace braggtrace {
namespace {

/// Messages quote files, and must neither break a log's line nor steer a terminal.
std::string on_one_line(std::string message) {
    std::ranges::replace_if(message, [](unsigned char letter) { return letter < ' '; }, ' ');
    return message;
}

void note_failure(RowOutcome& outcome, const std::exception& error) {
    const Failure failure = failure_of(error);
    outcome.exit_code = failure.exit_code;
    outcome.message = on_one_line(failure.message);
}

}  // namespace

BatchRun::BatchRun(const Manifest& manifest, const Settings& settings, std::string run)
    : manifest_(manifest),
      settings_(settings),
      directory_(settings.path("output-directory")),
      ledger_(directory_),
      run_(std::move(run)),
      // Two builds of one version may differ in their doses.
      program_(fmt::format("{} {:x}", program_version(), content_digest("/proc/self/exe"))) {}

void BatchRun::run_rows(const std::vector<const ManifestRow*>& rows, int jobs, CardPool& cards,
                        Progress& progress) const {
    std::atomic<std::size_t> next = 0;
    // The threads that get no job of their own help inside the rows.
    parallel_for(jobs, [&](int /*job*/) {
        for (std::size_t i = next++; i < rows.size() && !cards.has_lost_a_card(); i = next++) {
            try {
                settle_row(*rows[i], cards, progress);
            } catch (const CardLost&) {
                return;
            }
        }
    });
}

void BatchRun::settle_row(const ManifestRow& row, CardPool& cards, Progress& progress) const {
    const FileLock lock = ledger_.lock(row.name);
    const std::optional<RowOutcome> earlier = ledger_.outcome(row.name);
    const std::optional<RowFiles> earlier_files = ledger_.files(row.name);
    if (earlier && earlier_files && earlier->run == run_) {
        progress.add(row.name, *earlier, RowEnd::before_restart);
        return;
    }

    const Stopwatch stopwatch;
    RowOutcome outcome;
    outcome.run = run_;
    RowFiles files;
    try {
        const RowTask task = make_row_task(manifest_, row, settings_);
        outcome.figures["command"] = task.command;
        outcome.recipe = text_digest(task.recipe());
        outcome.program = program_ + " " + task.settings.choice("backend", {"auto", "cuda", "cpu"});
        if (earlier && earlier_files && !earlier->has_failed() && earlier->recipe == outcome.recipe &&
            earlier->program == outcome.program && are_unchanged(*earlier_files, task)) {
            progress.add(row.name, *earlier, RowEnd::unchanged);
            return;
        }

        std::set<Digest> offered = offered_stamps(task);
        RowResult result = run_row(task, cards);
        files = note_row_files(result, std::move(offered));
        if (earlier_files) remove_outdated_outputs(*earlier_files, directory_ / row.name);
        outcome.exit_code = result.exit_code;
        outcome.message = on_one_line(result.message);
        outcome.figures.merge(result.figures);
    } catch (const std::exception& error) {
        note_failure(outcome, error);
        files = earlier_files.value_or(RowFiles());
        set_outputs_aside(files, directory_ / row.name);
    }
    outcome.figures["seconds"] = fmt::format("{:.3f}", stopwatch.seconds());
    ledger_.write(row.name, outcome, files);
    progress.add(row.name, outcome, RowEnd::now);
}

Digest BatchRun::recipe_of(const ManifestRow& row) const {
    try {
        return text_digest(make_row_task(manifest_, row, settings_).recipe());
    } catch (const std::exception&) {
        return 0;
    }
}

std::filesystem::path BatchRun::write_summary() const {
    // So the last shard to write has seen the rows of all that ended before it.
    const FileLock lock = ledger_.lock(".summary");
    std::string text = summary_header();
    for (const ManifestRow& row : manifest_.rows) {
        std::optional<RowOutcome> outcome = ledger_.outcome(row.name);
        if (outcome && outcome->run != run_ && outcome->recipe != recipe_of(row)) outcome.reset();
        text += summary_line(row.name, outcome);
    }
    std::filesystem::path path = directory_ / summary_file_name;
    write_whole(path, [&](const std::filesystem::path& staged) { write_text_file(staged, text); });
    return path;
}

}  // namespace braggtrace

#include "app/batch/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "app/command.hpp"

namespace braggtrace {
namespace {

constexpr const char* erase_terminal_line = "\r\x1b[K";

}  // namespace

Progress::Progress(std::size_t rows, std::FILE* stream)
    : rows_(rows), stream_(stream), is_terminal_(isatty(fileno(stream)) != 0) {}

void Progress::clear_terminal() const {
    if (is_terminal_) std::fputs(erase_terminal_line, stream_);
}

void Progress::add(const std::string& name, const RowOutcome& outcome, RowEnd end) {
    const std::scoped_lock turn(one_at_a_time_);
    ++ended_;
    unchanged_ += end == RowEnd::unchanged ? 1 : 0;
    timed_ += end == RowEnd::now ? 1 : 0;
    failed_ += outcome.has_failed() ? 1 : 0;
    outside_tolerance_ += outcome.exit_code == exit_outside_tolerance ? 1 : 0;
    exit_code_ = std::max(exit_code_, outcome.exit_code);
    if (end == RowEnd::before_restart) return;

    std::string text = is_terminal_ ? erase_terminal_line : "";
    const bool is_ok = outcome.exit_code == exit_done;
    if (!is_terminal_ || !is_ok) {
        text += fmt::format("[{}/{}] {}: {} ({}){}\n", ended_, rows_, name, outcome.status(),
                            end == RowEnd::unchanged ? "unchanged" : outcome.figures.at("seconds") + " s",
                            is_ok ? "" : ": " + outcome.message);
    }
    if (is_terminal_) text += fmt::format("{}/{} rows, {} failed{}", ended_, rows_, failed_, time_left());
    // A log that cannot be written does not stop the rows.
    std::fputs(text.c_str(), stream_);
    std::fflush(stream_);
}

std::string Progress::time_left() const {
    if (timed_ == 0) return "";
    const double rate = static_cast<double>(timed_) / stopwatch_.seconds();
    const long seconds = std::lround(static_cast<double>(rows_ - ended_) / rate);
    return fmt::format(", {:.1f} a second, {}:{:02}:{:02} left", rate, seconds / 3600, seconds / 60 % 60,
                       seconds % 60);
}

std::string Progress::totals() const {
    return fmt::format("{} ok, {} outside tolerance, {} failed; {} run, {} unchanged",
                       ended_ - outside_tolerance_ - failed_, outside_tolerance_, failed_,
                       ended_ - unchanged_, unchanged_);
}

}  // namespace braggtrace

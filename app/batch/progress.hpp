#pragma once

#include <cstdio>
#include <mutex>
#include <string>

#include "app/batch/ledger.hpp"
#include "app/stopwatch.hpp"

namespace braggtrace {

enum class RowEnd { now, unchanged, before_restart };

/// Counts the rows as they end, from any thread. A log gets a line for each. A terminal gets one for each
/// that is not ok, above a line with the time left.
class Progress {
  public:
    Progress(std::size_t rows, std::FILE* stream);

    void add(const std::string& name, const RowOutcome& outcome, RowEnd end);
    /// Takes the time left off a terminal.
    void clear_terminal() const;

    /// The highest of the rows'.
    int exit_code() const { return exit_code_; }
    std::string totals() const;

  private:
    std::string time_left() const;

    std::size_t rows_;
    std::FILE* stream_;
    bool is_terminal_;
    std::mutex one_at_a_time_;
    Stopwatch stopwatch_;
    std::size_t ended_ = 0;
    std::size_t unchanged_ = 0;
    std::size_t timed_ = 0;
    std::size_t failed_ = 0;
    std::size_t outside_tolerance_ = 0;
    int exit_code_ = 0;
};

}  // namespace braggtrace

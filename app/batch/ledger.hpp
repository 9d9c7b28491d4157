#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "app/batch/row_files.hpp"

namespace braggtrace {

/// How a row last ended.
struct RowOutcome {
    int exit_code = 0;
    std::string message;
    /// Cells of the summary, by column.
    std::map<std::string, std::string> figures;
    /// Of `RowTask::recipe`; zero if the row's options could not be read.
    Digest recipe = 0;
    /// The executable's version and digest, and the row's --backend.
    std::string program;
    /// Which start of `batch` it belongs to.
    std::string run;

    bool has_failed() const;
    /// "ok", "outside tolerance" or "failed".
    std::string_view status() const;
};

/// What a batch remembers: one file for each row, in a hidden folder among the results. It is written after
/// the row's results, and one that a kill cut short counts as absent.
class Ledger {
  public:
    explicit Ledger(const std::filesystem::path& output_directory);

    std::optional<RowOutcome> outcome(const std::string& name) const;
    std::optional<RowFiles> files(const std::string& name) const;
    void write(const std::string& name, const RowOutcome& outcome, const RowFiles& files) const;

    /// Keeps other processes from that row, or from the summary.
    FileLock lock(std::string_view name) const;

  private:
    std::filesystem::path folder_;
};

}  // namespace braggtrace

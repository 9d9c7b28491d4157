#pragma once

#include <string>
#include <vector>

#include "app/batch/ledger.hpp"
#include "app/batch/progress.hpp"

namespace braggtrace {

/// A manifest's rows on their way into the output folder.
class BatchRun {
  public:
    /// `settings` are those of `batch`. A row that has ended under the same `run` is not tried again.
    BatchRun(const Manifest& manifest, const Settings& settings, std::string run);

    /// Runs those rows that have no current result, `jobs` at a time. Stops early if a card is lost.
    void run_rows(const std::vector<const ManifestRow*>& rows, int jobs, CardPool& cards,
                  Progress& progress) const;

    /// Of the whole manifest, with the rows of other shards as far as they have ended.
    std::filesystem::path write_summary() const;

  private:
    void settle_row(const ManifestRow& row, CardPool& cards, Progress& progress) const;
    Digest recipe_of(const ManifestRow& row) const;

    const Manifest& manifest_;
    const Settings& settings_;
    std::filesystem::path directory_;
    Ledger ledger_;
    std::string run_;
    std::string program_;
};

}  // namespace braggtrace

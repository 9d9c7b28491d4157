#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "app/batch/card_pool.hpp"
#include "app/batch/manifest.hpp"

// One row of a batch, as the command that it stands for.

namespace braggtrace {

inline constexpr Option row_command_option{"command", "dose|check|robust",
                                           "what a row does unless it says otherwise (default dose)"};

/// The options of `dose`, `check` and `robust`, each once.
std::vector<Option> row_options();
/// Those, and what else may head a column of a manifest.
std::vector<Option> manifest_columns();

struct RowTask {
    std::string command;
    /// Only the options that the command has, with the row's own output directory.
    Settings settings;
    /// The export that a `check` searches.
    std::filesystem::path folder;
    /// The columns that the row fills, but its command does not have.
    std::vector<std::string> unused;

    /// The command and the options that shape its results, with absolute paths.
    std::string recipe() const;
};

/// A cell wins over the row's config file, and that over `defaults`, which are the batch's own settings.
RowTask make_row_task(const Manifest& manifest, const ManifestRow& row, const Settings& defaults);

struct RowResult {
    int exit_code = 0;
    std::string message;
    /// Cells of the summary, by column.
    std::map<std::string, std::string> figures;
    std::vector<std::filesystem::path> inputs;
    std::vector<std::filesystem::path> outputs;
    std::string frame_of_reference;
};

/// Throws what the command would. Prints nothing; several may run at once.
RowResult run_row(const RowTask& task, CardPool& cards);

}  // namespace braggtrace

#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "app/settings.hpp"

namespace braggtrace {

struct ManifestRow {
    /// Safe as the name of a folder, and unlike every other in any letter case.
    std::string name;
    /// One for each column of the manifest, as typed.
    std::vector<std::string> cells;
};

struct Manifest {
    /// Where its relative paths start.
    std::filesystem::path folder;
    /// Without `name`.
    std::vector<Option> columns;
    std::vector<ManifestRow> rows;

    /// The options that the row's cells give.
    Settings settings_of(const ManifestRow& row) const;
};

/// Refuses a column that is not among `known`, and a bad name. What the other cells hold is their row's
/// affair.
Manifest read_manifest(const std::filesystem::path& path, std::span<const Option> known);

/// For "I/N", every Nth row from the Ith on. Job arrays count from 0 or from 1, so shard 0 is shard N.
std::vector<const ManifestRow*> rows_of_shard(const Manifest& manifest, const std::string& shard);

}  // namespace braggtrace

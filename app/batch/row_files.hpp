#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "app/batch/row.hpp"
#include "io/file_state.hpp"

namespace braggtrace {

struct FileState {
    std::string path;
    Digest stamp = 0;
    Digest content = 0;
};

/// The files that a row's result depends on, and those that it consists of.
struct RowFiles {
    std::vector<FileState> inputs;
    /// Their paths start at the row's folder.
    std::vector<FileState> outputs;
    /// The stamps of all files that the row named or could have found, from before it read any.
    std::set<Digest> offered;
    std::string frame_of_reference;
};

std::set<Digest> offered_stamps(const RowTask& task);

/// An input that was changed while the row ran is noted so that it will count as changed.
RowFiles note_row_files(const RowResult& result, std::set<Digest> offered);

/// Whether every input and output holds the same bytes, and nothing that the row would now pick up, such as a
/// slice or a structure set, has joined them.
bool are_unchanged(const RowFiles& files, const RowTask& task);

/// The results of a row that has failed since must neither pass for current nor be lost. These move them to
/// the subfolder `outdated`, and remove them once there are new ones.
void set_outputs_aside(const RowFiles& files, const std::filesystem::path& folder);
void remove_outdated_outputs(const RowFiles& files, const std::filesystem::path& folder);

}  // namespace braggtrace

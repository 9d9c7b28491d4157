#include "app/batch/row_files.hpp"

#include <algorithm>

#include "app/check/export_folder.hpp"
#include "core/parallel.hpp"
#include "io/folder.hpp"
#include "io/output_folder.hpp"
#include "io/text_table.hpp"

namespace braggtrace {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view outdated_folder = "outdated";

/// The files with a .mhd or .nhdr header's voxels. If it names no single one, any neighbour may hold them.
std::vector<fs::path> detached_voxel_files(const fs::path& header) {
    const std::string extension = lower_case(header.extension().string());
    if (extension != ".mhd" && extension != ".nhdr") return {};
    const std::string text = read_text_file(header);
    for (const std::string_view line : split_lines(text)) {
        const fs::path file = header.parent_path() / trimmed(line.substr(line.find_first_of("=:") + 1));
        const bool names_voxels = line.starts_with("ElementDataFile") || line.starts_with("data file");
        if (names_voxels && fs::is_regular_file(file)) return {file};
    }
    return list_files(fs::absolute(header).parent_path());
}

bool searches_for_structures(const RowTask& task) {
    return !task.settings.has("structures");
}

/// The files in the folders that the row searches.
std::vector<fs::path> files_within_reach(const RowTask& task) {
    std::vector<fs::path> files;
    const auto search = [&](const fs::path& folder, Subfolders subfolders) {
        try {
            if (!folder.empty()) std::ranges::move(list_files(folder, subfolders), std::back_inserter(files));
        } catch (const fs::filesystem_error&) {
            return;  // The row says what is wrong with the folder.
        }
    };
    const auto search_beside = [&](const fs::path& file) {
        std::error_code absent;
        if (searches_for_structures(task) && fs::is_regular_file(file, absent))
            search(fs::absolute(file).parent_path(), Subfolders::skip);
    };
    search(task.settings.path("ct-dir"), Subfolders::skip);
    search_beside(task.settings.path("ct-dir"));
    search_beside(task.settings.path("rtplan"));
    if (task.command == "check") search(task.folder, Subfolders::include);
    return files;
}

/// Cases often share a folder, so another patient's files do not count, nor do results.
bool could_be_picked_up(const fs::path& path, const RowTask& task, const std::string& frame_of_reference) {
    Folder found = scan_folder(path);
    std::vector<DicomFile> candidates;
    if (!found.ct_series.empty()) candidates = found.ct_series.front().files;
    if (!found.structure_sets.empty() && searches_for_structures(task)) candidates = found.structure_sets;
    if (task.command == "check") {
        if (!found.plans.empty() && !task.settings.has("rtplan")) candidates = found.plans;
        if (!found.doses.empty() && !(is_result_name(path.filename()) && is_our_own(found.doses.front())))
            candidates = found.doses;
    }
    return !candidates.empty() && frame_of_reference_of(candidates.front()) == frame_of_reference;
}

std::vector<FileState> states_of(const std::vector<fs::path>& files) {
    std::vector<FileState> states(files.size());
    parallel_for(static_cast<int>(files.size()), [&](int i) {
        const Digest content = content_digest(files[i]);
        states[i] = {fs::absolute(files[i]), stamp_digest(files[i]), content};
    });
    return states;
}

bool holds_same_bytes(const FileState& state, const fs::path& folder) {
    const fs::path file = folder / state.path;
    return state.content != 0 && (stamp_digest(file) == state.stamp || content_digest(file) == state.content);
}

}  // namespace

std::set<Digest> offered_stamps(const RowTask& task) {
    std::vector<fs::path> files = files_within_reach(task);
    const CaseOptions options = read_case_options(task.settings);
    files.insert(files.end(), {options.ct, options.plan, options.structures, options.calibration,
                               options.grid_file, task.folder, task.settings.path("scenarios")});
    for (const auto& [name, file] : options.machines) files.push_back(file);
    for (const std::string& dose : task.settings.texts("dose"))
        files.push_back(task.settings.resolve("dose", dose));
    std::ranges::move(detached_voxel_files(options.ct), std::back_inserter(files));
    std::set<Digest> stamps;
    for (const fs::path& file : files) stamps.insert(stamp_digest(file));
    return stamps;
}

RowFiles note_row_files(const RowResult& result, std::set<Digest> offered) {
    std::vector<fs::path> inputs = result.inputs;
    // The CT comes first.
    std::ranges::move(detached_voxel_files(inputs.front()), std::back_inserter(inputs));
    RowFiles files{states_of(inputs), states_of(result.outputs), std::move(offered),
                   result.frame_of_reference};
    for (FileState& input : files.inputs) {
        if (!files.offered.contains(input.stamp)) input.content = 0;
    }
    for (FileState& output : files.outputs) output.path = fs::path(output.path).filename();
    return files;
}

bool are_unchanged(const RowFiles& files, const RowTask& task) {
    const fs::path folder = task.settings.path("output-directory");
    std::set<Digest> known = files.offered;
    for (const FileState& input : files.inputs) {
        if (!holds_same_bytes(input, {})) return false;
        known.insert(stamp_digest(input.path));
    }
    const auto is_intact = [&](const FileState& output) { return holds_same_bytes(output, folder); };
    const auto is_newcomer = [&](const fs::path& file) {
        return !known.contains(stamp_digest(file)) &&
               could_be_picked_up(file, task, files.frame_of_reference);
    };
    return std::ranges::all_of(files.outputs, is_intact) &&
           std::ranges::none_of(files_within_reach(task), is_newcomer);
}

void set_outputs_aside(const RowFiles& files, const fs::path& folder) {
    std::error_code ignored;  // The row has failed already, and its message says why.
    if (fs::is_symlink(folder, ignored)) return;
    for (const FileState& output : files.outputs) {
        if (!holds_same_bytes(output, folder)) continue;
        fs::create_directory(folder / outdated_folder, ignored);
        fs::rename(folder / output.path, folder / outdated_folder / output.path, ignored);
    }
}

void remove_outdated_outputs(const RowFiles& files, const fs::path& folder) {
    std::error_code ignored;
    for (const FileState& output : files.outputs) fs::remove(folder / outdated_folder / output.path, ignored);
    if (fs::is_directory(folder / outdated_folder, ignored)) fs::remove(folder / outdated_folder, ignored);
}

}  // namespace braggtrace

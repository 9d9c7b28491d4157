#include "io/output_folder.hpp"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "core/errors.hpp"

namespace braggtrace {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view staging_prefix = ".braggtrace-unfinished-";

std::string last_error() {
    return std::generic_category().message(errno);
}

/// Opens a folder and locks it until the descriptor is closed or the process ends. Negative if `flags` says
/// not to wait and another process has it.
int lock_folder(const fs::path& folder, int flags) {
    const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW);
    if (flock(descriptor, LOCK_EX | flags) == 0) return descriptor;
    close(descriptor);
    return -1;
}

/// A run that is killed leaves its staging folder, but not its lock.
void remove_abandoned_staging(const fs::path& folder) {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
        if (!entry.path().filename().string().starts_with(staging_prefix)) continue;
        const int lock = lock_folder(entry.path(), LOCK_NB);
        if (lock < 0) continue;
        std::error_code ignored;
        fs::remove_all(entry.path(), ignored);
        close(lock);
    }
}

/// Runs take turns to change a folder.
class FolderTurn {
  public:
    explicit FolderTurn(const fs::path& folder) : lock_(lock_folder(folder / ".", 0)) {}
    ~FolderTurn() { close(lock_); }
    FolderTurn(const FolderTurn&) = delete;
    FolderTurn& operator=(const FolderTurn&) = delete;

  private:
    int lock_;
};

bool is_among(const fs::path& file, const std::vector<fs::path>& inputs) {
    std::error_code absent;
    return fs::exists(file, absent) && std::ranges::any_of(inputs, [&](const fs::path& input) {
               return fs::equivalent(file, input, absent);
           });
}

std::string start_of(const fs::path& file) {
    std::string start(4096, '\0');
    std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
    return start;
}

/// Every volume and report that the program writes names it near its start.
bool bears_our_mark(const fs::path& file) {
    return start_of(file).find("braggtrace") != std::string::npos;
}

bool is_foreign_dicom(const fs::path& file) {
    constexpr std::size_t preamble = 128;
    return fs::is_regular_file(file) && start_of(file).substr(preamble, 4) == "DICM" && !bears_our_mark(file);
}

/// A planning system's own `dose.dcm` is no earlier result. Tables bear no mark, and go with their report.
std::vector<fs::path> earlier_results(const fs::path& folder) {
    std::vector<fs::path> results;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
        const fs::path& file = entry.path();
        if (!is_result_name(file.filename()) || !entry.is_regular_file()) continue;
        const bool is_table = file.extension() == ".csv" || file.extension() == ".json";
        if (bears_our_mark(is_table ? folder / "report.html" : file)) results.push_back(file);
    }
    return results;
}

struct FileMove {
    fs::path from;
    fs::path to;
};

/// Swaps with a file that is in the way. That can be undone, and leaves freeing its blocks for later, which
/// keeps the moment of change short.
bool swap_or_rename(const fs::path& from, const fs::path& to) {
    return renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_EXCHANGE) == 0 ||
           std::rename(from.c_str(), to.c_str()) == 0;
}

void move_all_or_none(const std::vector<FileMove>& moves) {
    for (std::size_t done = 0; done < moves.size(); ++done) {
        if (swap_or_rename(moves[done].from, moves[done].to)) continue;
        const std::string cause = last_error();
        for (std::size_t i = done; i-- > 0;) swap_or_rename(moves[i].to, moves[i].from);
        throw SystemError("cannot move {} to {}: {}", moves[done].from.string(), moves[done].to.string(),
                          cause);
    }
}

}  // namespace

OutputFolder::OutputFolder(fs::path folder, std::vector<fs::path> inputs)
    : folder_(std::move(folder)), inputs_(std::move(inputs)) {
    if (fs::exists(folder_) && !fs::is_directory(folder_))
        throw InputError("{}: the output directory is a file; give -o a folder", folder_.string());
}

OutputFolder::~OutputFolder() {
    if (staging_.empty()) return;
    std::error_code ignored;
    fs::remove_all(staging_, ignored);
    close(staging_lock_);
}

fs::path OutputFolder::stage(const std::string& name) {
    const fs::path target = folder_ / name;
    if (is_among(target, inputs_))
        throw InputError("{}: the result would overwrite this input; give -o another folder",
                         target.string());
    if (is_foreign_dicom(target))
        throw InputError(
            "{}: the result would overwrite this file of another program; give -o another folder, or remove "
            "it",
            target.string());
    if (fs::is_directory(target))
        throw InputError("{}: a folder is in the result's way; give -o another folder", target.string());
    if (staging_.empty()) {
        std::error_code error;
        fs::create_directories(folder_, error);
        if (error) throw SystemError("cannot create {}: {}", folder_.string(), error.message());
        const FolderTurn turn(folder_);
        remove_abandoned_staging(folder_);
        std::string pattern = (folder_ / staging_prefix).string() + "XXXXXX";
        if (mkdtemp(pattern.data()) == nullptr)
            throw SystemError("cannot write into {}: {}", folder_.string(), last_error());
        staging_ = pattern;
        staging_lock_ = lock_folder(staging_, LOCK_NB);
    }
    if (std::ranges::find(names_, name) == names_.end()) names_.push_back(name);
    return staging_ / name;
}

void OutputFolder::write_text(const std::string& name, std::string_view text) {
    write_text_file(stage(name), text);
}

void OutputFolder::commit() {
    if (names_.empty()) return;
    const FolderTurn turn(folder_);
    std::vector<fs::path> retiring = earlier_results(folder_);
    std::erase_if(retiring, [&](const fs::path& file) {
        return std::ranges::count(names_, file.filename().string()) > 0 || is_among(file, inputs_);
    });
    if (names_.size() > 1 && fs::exists(folder_ / names_.back()))
        retiring.insert(retiring.begin(), folder_ / names_.back());

    std::vector<FileMove> moves;
    moves.reserve(retiring.size() + names_.size());
    for (const fs::path& file : retiring)
        moves.push_back({file, staging_ / ("earlier-" + file.filename().string())});
    for (const std::string& name : names_) moves.push_back({staging_ / name, folder_ / name});
    move_all_or_none(moves);
    names_.clear();
}

bool is_result_name(const std::string& name) {
    static constexpr std::array patterns = {
        "@(dose?(_min|_max|_rbe|_beam_?(-)+([0-9]))|letd).@(dcm|mha|nrrd|nii)", "report.@(html|json)",
        "@(dvh|structures).csv"};
    return std::ranges::any_of(
        patterns, [&](const char* pattern) { return fnmatch(pattern, name.c_str(), FNM_EXTMATCH) == 0; });
}

void write_whole(const fs::path& path, const std::function<void(const fs::path&)>& write) {
    OutputFolder folder(path.has_parent_path() ? path.parent_path() : ".", {});
    const fs::path staged = folder.stage(path.filename());
    write(staged);
    fs::rename(staged, path);
}

void write_text_file(const fs::path& path, std::string_view text) {
    std::ofstream out(path, std::ios::binary);
    out << text;
    out.close();
    if (!out) throw SystemError("cannot write {}: {}", path.string(), last_error());
}

}  // namespace braggtrace

#include "io/output_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <fnmatch.h>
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

/// Every volume and report that the program writes names it near its start.
bool bears_our_mark(const fs::path& file) {
    std::string start(4096, '\0');
    std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
    return start.find("braggtrace") != std::string::npos;
}

/// A planning system's own `dose.dcm` is no earlier result. Tables bear no mark, and go by the company they
/// keep.
std::vector<fs::path> earlier_results(const fs::path& folder) {
    std::vector<fs::path> marked;
    std::vector<fs::path> tables;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
        const fs::path& file = entry.path();
        if (!is_result_name(file.filename()) || !entry.is_regular_file()) continue;
        if (file.extension() == ".csv" || file.extension() == ".json")
            tables.push_back(file);
        else if (bears_our_mark(file))
            marked.push_back(file);
    }
    if (!marked.empty()) marked.insert(marked.end(), tables.begin(), tables.end());
    return marked;
}

/// Swapping leaves the old file to be freed later, which keeps the moment of change short.
void move_into_place(const fs::path& from, const fs::path& to) {
    if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_EXCHANGE) != 0) fs::rename(from, to);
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
    const auto retire = [&](const fs::path& file) {
        if (fs::exists(file)) fs::rename(file, staging_ / ("earlier-" + file.filename().string()));
    };
    const std::vector<fs::path> earlier = earlier_results(folder_);
    if (names_.size() > 1) retire(folder_ / names_.back());
    for (const fs::path& file : earlier)
        if (std::ranges::find(names_, file.filename().string()) == names_.end() && !is_among(file, inputs_))
            retire(file);
    for (const std::string& name : names_) move_into_place(staging_ / name, folder_ / name);
    names_.clear();
}

bool is_result_name(const std::string& name) {
    static constexpr std::array patterns = {
        "@(dose?(_min|_max|_rbe|_beam_?(-)+([0-9]))|letd).@(dcm|mha|nrrd|nii)", "@(run|report).json",
        "report.html", "@(dvh|structures).csv"};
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

#include "tests/support/files.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <set>
#include <sstream>
#include <stdexcept>

#include "tests/support/program.hpp"

namespace braggtrace::test {

namespace fs = std::filesystem;

ScratchFolder::ScratchFolder() {
    std::string name = fs::temp_directory_path() / "braggtrace-test-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot create " + name);
    path_ = name;
}

ScratchFolder::~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

fs::path ScratchFolder::write(const fs::path& name, const std::string& content) const {
    fs::path file = path_ / name;
    fs::create_directories(file.parent_path());
    std::ofstream(file, std::ios::binary) << content;
    return file;
}

std::string read_file(const fs::path& path) {
    std::ifstream in(path, std::ios::binary);
    if (!in) throw std::runtime_error("cannot read " + path.string());
    return (std::ostringstream() << in.rdbuf()).str();
}

std::vector<std::string> list_folder(const fs::path& folder) {
    std::vector<std::string> names;
    std::error_code absent;
    for (const auto& entry : fs::directory_iterator(folder, absent)) names.push_back(entry.path().filename());
    std::ranges::sort(names);
    return names;
}

fs::path source_folder() {
    for (fs::path folder : {program_folder(), fs::current_path()})
        for (; folder.has_relative_path(); folder = folder.parent_path())
            if (fs::exists(folder / "tests/support/files.hpp")) return folder;
    return BRAGGTRACE_SOURCE_DIR;
}

fs::path shared_folder() {
    return source_folder().parent_path() / "shared";
}

fs::path shared_cases(const std::string& archive) {
    static const ScratchFolder folder;
    static std::set<std::string> unpacked;
    if (unpacked.insert(archive).second) {
        const Outcome tar =
            run({"tar", "-C", folder.path(), "-xf", shared_folder() / "cases" / (archive + ".tar.xz")});
        if (tar.exit_code != 0) throw std::runtime_error(tar.errors);
    }
    return folder.path();
}

}  // namespace braggtrace::test

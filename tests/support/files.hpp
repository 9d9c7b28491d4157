#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace braggtrace::test {

/// A new, empty folder that is removed with this object.
class ScratchFolder {
  public:
    ScratchFolder();
    ~ScratchFolder();
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;

    const std::filesystem::path& path() const { return path_; }
    std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }
    /// Writes a file, with the folders on its way, and returns its path.
    std::filesystem::path write(const std::filesystem::path& name, const std::string& content) const;

  private:
    std::filesystem::path path_;
};

std::string read_file(const std::filesystem::path& path);
/// The names in a folder, hidden ones included, sorted. None if it does not exist.
std::vector<std::string> list_folder(const std::filesystem::path& folder);

/// The source tree: the nearest one at or above the test program or the working directory, or else the one
/// that it was built from.
std::filesystem::path source_folder();
/// `../shared` beside the source tree.
std::filesystem::path shared_folder();
/// The folder that `shared/cases/<archive>.tar.xz` is unpacked into, once for each run of the tests.
std::filesystem::path shared_cases(const std::string& archive);

}  // namespace braggtrace::test

#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace braggtrace {

/// The results of one run. They are written out of sight and take their names together, in `commit`: until
/// then, and if the run fails, an earlier result stays as it is.
class OutputFolder {
  public:
    /// Touches nothing yet. No file among `inputs` will be replaced or removed.
    OutputFolder(std::filesystem::path folder, std::vector<std::filesystem::path> inputs);
    ~OutputFolder();
    OutputFolder(const OutputFolder&) = delete;
    OutputFolder& operator=(const OutputFolder&) = delete;

    /// Where to write the result `name`. Throws InputError if it would replace an input, or another program's
    /// DICOM file.
    std::filesystem::path stage(const std::string& name);
    void write_text(const std::string& name, std::string_view text);
    const std::vector<std::string>& staged_names() const { return names_; }

    /// Moves the staged files into the folder, and removes the results of an earlier run that they do not
    /// replace: see `is_result_name`. The last file staged, such as run.json, is the first to go and the last
    /// to arrive, so the result is complete whenever it is there.
    void commit();

  private:
    std::filesystem::path folder_;
    std::vector<std::filesystem::path> inputs_;
    std::filesystem::path staging_;
    std::vector<std::string> names_;
    int staging_lock_ = -1;
};

/// Whether braggtrace gives that name to a result, such as `dose.dcm`, `dose_beam_2.mha` or `report.html`.
bool is_result_name(const std::string& name);

/// Replaces one file with what `write` puts at the path that it is given, whole or not at all.
void write_whole(const std::filesystem::path& path,
                 const std::function<void(const std::filesystem::path&)>& write);

/// Throws SystemError unless every byte was written.
void write_text_file(const std::filesystem::path& path, std::string_view text);

}  // namespace braggtrace

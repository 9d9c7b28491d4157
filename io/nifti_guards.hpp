#pragma once

#include <filesystem>

namespace braggtrace {

/// The NIfTI library silently puts zeros for missing data and for NaN, and in a CT that is water. Refuses
/// both.
void check_nifti_data(const std::filesystem::path& path);

/// Asked for `ct.nii.gz`, the NIfTI library takes its voxels from a `ct.nii` beside it. This gives such a
/// file a name in a folder of its own, for as long as it lives. Any other file keeps its name.
class UnambiguousName {
  public:
    explicit UnambiguousName(const std::filesystem::path& path);
    ~UnambiguousName();
    UnambiguousName(const UnambiguousName&) = delete;
    UnambiguousName& operator=(const UnambiguousName&) = delete;

    const std::filesystem::path& get() const { return name_; }

  private:
    std::filesystem::path name_;
    std::filesystem::path folder_;
};

}  // namespace braggtrace

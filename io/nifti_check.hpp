#pragma once

#include <filesystem>

namespace braggtrace {

/// The NIfTI library silently puts zeros for missing data and for NaN, and in a CT that is water. Refuses
/// both.
void check_nifti_data(const std::filesystem::path& path);

}  // namespace braggtrace

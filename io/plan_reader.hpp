#pragma once

#include <filesystem>

#include "core/plan.hpp"

namespace braggtrace {

class DicomFile;

/// Reads an RT Ion Plan. Throws InputError for any other file, for a plan without treatment beams, and for
/// absurd numbers. A beam that cannot be modelled is read, with the reasons in `Beam::unsupported`.
Plan read_plan(const DicomFile& file);
Plan read_plan(const std::filesystem::path& path);

}  // namespace braggtrace

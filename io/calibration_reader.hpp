#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "core/calibration.hpp"

namespace braggtrace {

struct CalibrationFile {
    Calibration curve;
    /// How stopping power was derived, if the file lacks it.
    std::string note;
};

/// Reads a table of CT number against stopping power, density or both. The path "generic" gives the embedded
/// one.
CalibrationFile read_calibration(const std::filesystem::path& path);
CalibrationFile parse_calibration(std::string_view text);

}  // namespace braggtrace

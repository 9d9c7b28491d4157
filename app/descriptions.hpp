#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "app/dose_case.hpp"

// Text for people to read, on a terminal or in a report.

namespace braggtrace {

/// What run.json records, as lines. They name no patient.
std::string describe_case(const Case& loaded);
/// "(x, y, z)", to a tenth of a mm.
std::string point_text(const Eigen::Vector3d& point);
/// Such as "125 x 125 x 90 voxels of 2 x 2 x 2 mm".
std::string describe_grid(const Grid& grid);
std::string describe_beam(const Beam& beam);
/// One line of such a description, with its end.
std::string labelled_line(std::string_view label, std::string_view text);
/// The label goes on the first.
std::string labelled_lines(std::string_view label, const std::vector<std::string>& lines);

}  // namespace braggtrace

#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "app/dose_case.hpp"

namespace braggtrace {

using Json = nlohmann::ordered_json;

/// Indented, with a line end. Bytes that are not UTF-8, as in a path, are replaced.
std::string json_text(const Json& json);

Json vector_json(const Eigen::Vector3d& vector);
Json grid_json(const Grid& grid);
Json beam_json(const Beam& beam);

/// What every run.json starts with: the version, back end, inputs, beams, overrides, grid and notes.
Json run_record(const Case& loaded, const std::string& backend, const std::string& device);

/// The same for people to read, as lines. They name no patient.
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

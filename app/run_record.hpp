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

}  // namespace braggtrace

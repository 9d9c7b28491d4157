#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include "app/settings.hpp"

namespace braggtrace {

/// Reads lines of `option = value`. Relative paths start at the file's folder. A key that is not among
/// `known` is refused.
Settings read_config_file(const std::filesystem::path& path, std::span<const Option> known);
Settings parse_config(std::string_view text, std::span<const Option> known,
                      const std::filesystem::path& folder);

/// Such as "; did you mean --machine?", or nothing if no option is near that name.
std::string suggest_option(std::string_view name, std::span<const Option> known);

}  // namespace braggtrace

#pragma once

#include <filesystem>
#include <string_view>

#include "core/machine.hpp"

namespace braggtrace {

/// Reads a beam model in MCsquare's "UPenn" layout. The path "generic" gives the embedded one.
Machine read_machine(const std::filesystem::path& path);
Machine parse_machine(std::string_view text);

}  // namespace braggtrace

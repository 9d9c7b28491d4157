#pragma once

#include <string>

// What is installed beside the executable, made from the tables that its --help comes from.

namespace braggtrace {

/// In roff.
std::string man_page();
std::string bash_completion();

}  // namespace braggtrace

#pragma once

#include <string>
#include <string_view>

namespace braggtrace {

/// Text as a quoted CSV cell that no spreadsheet takes for a formula.
std::string csv_text(std::string_view text);

}  // namespace braggtrace

#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace braggtrace {

/// The text of a file that a person wrote, as UTF-8. Throws InputError if it cannot be read or is too large.
std::string read_text_file(const std::filesystem::path& path);

struct TextRow {
    int line = 0;  ///< from 1
    /// Unquoted and trimmed, without the empty ones at the end.
    std::vector<std::string> cells;
};

/// The rows of a table as spreadsheets save it: cells parted by commas, semicolons, tabs or bars, and perhaps
/// quoted. Empty rows, and lines that start with #, are left out.
std::vector<TextRow> parse_table(std::string_view text);

/// A finite number with a decimal point or comma; nothing for any other text.
std::optional<double> parse_number(std::string_view text);

std::string_view trimmed(std::string_view text);
/// Of the ASCII letters only.
std::string lower_case(std::string_view text);

}  // namespace braggtrace

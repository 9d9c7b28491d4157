#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "core/errors.hpp"
#include "io/text.hpp"

namespace braggtrace {

/// The text of a UTF-8 file that a person wrote, with \n for line ends. Throws InputError if it cannot be
/// read or is too large.
std::string read_text_file(const std::filesystem::path& path);

struct TextRow {
    int line = 0;  ///< from 1
    /// Unquoted and trimmed, without the empty ones at the end.
    std::vector<std::string> cells;
};

/// The rows of a table as spreadsheets save it: cells parted by commas, semicolons, tabs or bars, and perhaps
/// quoted, or numbers parted by blanks. Empty rows, and rows that start with #, are left out.
std::vector<TextRow> parse_table(std::string_view text);
/// The same, with a known separator. A blank stands for any run of blanks and tabs.
std::vector<TextRow> parse_table(std::string_view text, char separator);

/// Without what follows a # that starts a word, to the end of each line.
std::string without_comments(std::string_view text);

}  // namespace braggtrace

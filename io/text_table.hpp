#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/errors.hpp"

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

/// A finite number with a decimal point or comma; nothing for any other text.
std::optional<double> parse_number(std::string_view text);
/// Whether the text is meant as a number, be it well formed or not.
bool starts_like_number(std::string_view text);
/// Throws InputError, naming `what`, unless `text` is a number in that range.
double parse_number_within(std::string_view text, double lowest, double highest, std::string_view what);

/// The pieces between any of the `separators`, without the empty ones.
std::vector<std::string_view> split_text(std::string_view text, std::string_view separators);
/// With the empty ones, so that they can be counted.
std::vector<std::string_view> split_lines(std::string_view text);
std::string_view trimmed(std::string_view text);
/// Of the ASCII letters only.
std::string lower_case(std::string_view text);

/// Runs `step`, and puts `context` (a file, a beam or a line) before the message of its InputError.
template <class Step>
auto in_context(std::string_view context, const Step& step) {
    try {
        return step();
    } catch (const InputError& error) {
        throw InputError("{}: {}", context, error.what());
    }
}

}  // namespace braggtrace

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Words and numbers as people type them.

namespace braggtrace {

/// A finite number with a decimal point or comma; nothing for any other text.
std::optional<double> parse_number(std::string_view text);
/// Whether the text is meant as a number, be it well formed or not.
bool starts_like_number(std::string_view text);
/// Throws InputError, naming `what`, unless `text` is a number in that range.
double parse_number_within(std::string_view text, double lowest, double highest, std::string_view what);

/// Drops what comes before `position`, which may be `npos`.
void skip_to(std::string_view& text, std::size_t position);
/// The pieces between any of the `separators`, without the empty ones.
std::vector<std::string_view> split_text(std::string_view text, std::string_view separators);
/// With the empty ones, so that they can be counted.
std::vector<std::string_view> split_lines(std::string_view text);
std::string_view trimmed(std::string_view text);
/// Of the ASCII letters only.
std::string lower_case(std::string_view text);

}  // namespace braggtrace

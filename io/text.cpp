#include "io/text.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <charconv>
#include <cmath>

#include "core/errors.hpp"

namespace braggtrace {

std::optional<double> parse_number(std::string_view text) {
    std::string digits(trimmed(text));
    if (digits.starts_with('+') && !digits.starts_with("+-")) digits.erase(0, 1);
    if (digits.starts_with("−")) boost::replace_first(digits, "−", "-");
    std::ranges::replace(digits, ',', '.');
    double value = 0;
    const char* const end = digits.data() + digits.size();
    const auto [stop, error] = std::from_chars(digits.data(), end, value);
    if (error != std::errc() || stop != end || !std::isfinite(value)) return std::nullopt;
    return value;
}

bool starts_like_number(std::string_view text) {
    skip_to(text, text.find_first_not_of("+-.,"));
    return !text.empty() && text.front() >= '0' && text.front() <= '9';
}

double parse_number_within(std::string_view text, double lowest, double highest, std::string_view what) {
    const std::optional<double> value = parse_number(text);
    if (!value || *value < lowest || *value > highest) {
        throw InputError("{} is \"{:.60}\", but must be a number from {:g} to {:g}", what, text, lowest,
                         highest);
    }
    return *value;
}

void skip_to(std::string_view& text, std::size_t position) {
    text.remove_prefix(std::min(position, text.size()));
}

std::vector<std::string_view> split_text(std::string_view text, std::string_view separators) {
    std::vector<std::string_view> pieces;
    for (skip_to(text, text.find_first_not_of(separators)); !text.empty();
         skip_to(text, text.find_first_not_of(separators))) {
        pieces.push_back(text.substr(0, text.find_first_of(separators)));
        text.remove_prefix(pieces.back().size());
    }
    return pieces;
}

std::vector<std::string_view> split_lines(std::string_view text) {
    std::vector<std::string_view> lines;
    for (; !text.empty(); skip_to(text, lines.back().size() + 1))
        lines.push_back(text.substr(0, text.find('\n')));
    return lines;
}

std::string_view trimmed(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    skip_to(text, text.find_first_not_of(blanks));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string lower_case(std::string_view text) {
    std::string lower(text);
    for (char& letter : lower) {
        if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
    }
    return lower;
}

}  // namespace braggtrace

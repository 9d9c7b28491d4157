#include "io/text_table.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <fstream>

namespace braggtrace {
namespace {

constexpr std::uintmax_t largest_text_file = std::uintmax_t{32} << 20;

/// Whether `separator` parts cells in this line. A decimal comma does not, nor a blank between words.
bool parts_cells(std::string_view line, char separator) {
    if (separator == ' ') {
        const auto words = split_text(line, " \t");
        return std::ranges::adjacent_find(words, [](std::string_view a, std::string_view b) {
                   return parse_number(a) && parse_number(b);
               }) != words.end();
    }
    if (separator != ',') return line.find(separator) != std::string_view::npos;
    return std::ranges::any_of(split_text(line, " \t;|\""), [](std::string_view word) {
        return word.find(',') != std::string_view::npos && (word.ends_with(',') || !parse_number(word));
    });
}

char likeliest_separator(std::string_view text) {
    auto lines = split_text(text, "\r\n");
    std::erase_if(lines, [](std::string_view line) { return trimmed(line).starts_with('#'); });
    constexpr std::size_t sample = 200;
    lines.resize(std::min(lines.size(), sample));

    char best = ',';
    std::ptrdiff_t best_count = 0;
    for (const char separator : {'\t', ';', '|', ',', ' '}) {
        const auto count =
            std::ranges::count_if(lines, [&](std::string_view line) { return parts_cells(line, separator); });
        if (count > best_count) {
            best = separator;
            best_count = count;
        }
    }
    return best;
}

/// Takes a quoted cell, in which "" is a quote, from the front of `text`.
std::string take_quoted_cell(std::string_view& text, int& line) {
    std::string cell;
    while (text.starts_with('"')) {
        const std::size_t close = text.find('"', 1);
        if (close == std::string_view::npos) throw InputError("line {}: a quote is never closed", line);
        cell += text.substr(1, close - 1);
        text.remove_prefix(close + 1);
        if (text.starts_with('"')) cell += '"';
    }
    line += static_cast<int>(std::ranges::count(cell, '\n'));
    return cell;
}

/// Takes the cells up to the next line end from the front of `text`.
std::vector<std::string> take_cells(std::string_view& text, char separator, int& line) {
    const std::string ends{separator, separator == ' ' ? '\t' : separator, '\n'};
    std::vector<std::string> cells;
    while (true) {
        skip_to(text, text.find_first_not_of(separator == '\t' ? " " : " \t"));
        if (cells.empty() && text.starts_with('#')) skip_to(text, text.find('\n'));
        std::string cell = take_quoted_cell(text, line);
        const std::size_t end = text.find_first_of(ends);
        cell += text.substr(0, end);
        cells.emplace_back(trimmed(cell));
        skip_to(text, end);
        const bool row_ends = text.empty() || text.front() == '\n';
        skip_to(text, 1);
        if (row_ends) return cells;
    }
}

}  // namespace

std::string read_text_file(const std::filesystem::path& path) {
    std::error_code error;
    const std::uintmax_t size = std::filesystem::file_size(path, error);
    if (error) throw InputError("{}: cannot be read: {}", path.string(), error.message());
    if (size > largest_text_file) {
        throw InputError("{}: is over the limit of {} MiB for a text file", path.string(),
                         largest_text_file >> 20);
    }
    std::string text(size, '\0');
    if (!std::ifstream(path, std::ios::binary).read(text.data(), static_cast<std::streamsize>(size))) {
        throw InputError("{}: cannot be read; check its permissions", path.string());
    }
    if (text.find('\0') != std::string::npos) {
        throw InputError("{}: is not UTF-8 text; save it as \"CSV UTF-8\" or as UTF-8 text", path.string());
    }
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
    boost::replace_all(text, "\r\n", "\n");
    std::ranges::replace(text, '\r', '\n');
    return text;
}

std::vector<TextRow> parse_table(std::string_view text) {
    // Excel's own hint.
    if (text.starts_with("sep=") && text.find('\n') == 5) return parse_table(text.substr(5), text[4]);
    return parse_table(text, likeliest_separator(text));
}

std::vector<TextRow> parse_table(std::string_view text, char separator) {
    std::vector<TextRow> rows;
    for (int line = 1; !text.empty(); ++line) {
        TextRow row{line, {}};
        row.cells = take_cells(text, separator, line);
        while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
        if (!row.cells.empty() && !row.cells.front().starts_with('#')) rows.push_back(std::move(row));
    }
    return rows;
}

std::string without_comments(std::string_view text) {
    constexpr std::string_view word_starts = " \t\n;,|";
    std::string kept;
    bool in_comment = false;
    bool in_quotes = false;
    for (const char letter : text) {
        if (letter == '\n') in_comment = in_quotes = false;
        if (letter == '"') in_quotes = !in_quotes;
        const bool starts_word = kept.empty() || word_starts.find(kept.back()) != std::string_view::npos;
        in_comment = in_comment || (letter == '#' && starts_word && !in_quotes);
        if (!in_comment) kept += letter;
    }
    return kept;
}

}  // namespace braggtrace

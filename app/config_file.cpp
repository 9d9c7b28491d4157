#include "app/config_file.hpp"

#include <algorithm>

#include "io/text_table.hpp"

namespace braggtrace {
namespace {

/// Besides the equals sign, what spreadsheets and other formats put after a key.
constexpr std::string_view config_separators = "=:;,|\t";
constexpr std::string_view config_padding = "=:;,|\t ";

/// Whether two names differ by no more than a slip of two letters, or one starts the other.
bool names_resemble(std::string_view a, std::string_view b) {
    const auto start = std::ranges::mismatch(a, b).in1 - a.begin();
    a.remove_prefix(start);
    b.remove_prefix(start);
    if (start >= 4 && a.empty()) return true;
    auto alike = start;
    for (; !a.empty() && !b.empty() && a.back() == b.back(); ++alike) {
        a.remove_suffix(1);
        b.remove_suffix(1);
    }
    return alike >= 2 && std::max(a.size(), b.size()) <= 2;
}

void add_config_value(Settings& settings, const Option& option, std::string_view value,
                      const std::filesystem::path& folder) {
    if (value.starts_with('[') && value.ends_with(']')) value = value.substr(1, value.size() - 2);
    if (value.empty()) {
        if (!option.is_switch())
            throw InputError("{} has no value; give one, or remove the line", option.name);
        settings.add(option, "yes");
    } else if (value.starts_with('"') || value.starts_with('\'')) {
        const bool is_list = option.takes_several();
        for (const std::string_view piece : split_text(value, value.substr(0, 1))) {
            if (is_list && piece.find_first_not_of(config_padding) == std::string_view::npos) continue;
            settings.add_cell(option, piece, folder);
        }
    } else {
        settings.add_cell(option, value, folder);
    }
}

void read_config_line(std::string_view line, std::span<const Option> known,
                      const std::filesystem::path& folder, Settings& settings, bool& has_begun) {
    line.remove_prefix(std::min(line.find_first_not_of(config_padding), line.size()));
    line = line.substr(0, line.find_last_not_of(config_padding) + 1);
    if (line.empty() || line.starts_with('[')) return;
    // A spreadsheet quotes a whole line that it holds in one cell.
    if (line.starts_with('"') && line.find('"', 1) == line.size() - 1) line = line.substr(1, line.size() - 2);

    const std::size_t key_end =
        std::min(line.find_first_of(line.starts_with('-') ? config_padding : config_separators), line.size());
    std::string key = canonical_option_name(line.substr(0, key_end));
    std::erase(key, '"');
    if (const Option* option = find_option(known, key)) {
        has_begun = true;
        add_config_value(settings, *option,
                         line.substr(std::min(line.find_first_not_of(config_padding, key_end), line.size())),
                         folder);
        return;
    }
    // Above the first option may stand a title or a table's header, but not a mistyped option.
    const std::string hint = suggest_option(key, known);
    const auto words = split_text(line, " ");
    const bool lacks_sign =
        words.size() == 2 && find_option(known, canonical_option_name(words[0])) != nullptr;
    if (has_begun || line.find('=') != std::string_view::npos || !hint.empty() || lacks_sign) {
        throw InputError("\"{:.60}\" is no option{}", key,
                         hint.empty() || lacks_sign ? "; write lines of option = value" : hint);
    }
}

}  // namespace

std::string suggest_option(std::string_view name, std::span<const Option> known) {
    std::vector<std::string_view> near;
    for (const Option& option : known) {
        if (names_resemble(name, option.name)) near.push_back(option.name);
    }
    return near.empty()
               ? ""
               : fmt::format("; did you mean --{}?", std::ranges::min(near, {}, &std::string_view::size));
}

Settings parse_config(std::string_view text, std::span<const Option> known,
                      const std::filesystem::path& folder) {
    const std::string plain = without_comments(text);
    Settings settings;
    bool has_begun = false;
    int number = 0;
    for (const std::string_view line : split_lines(plain)) {
        ++number;
        // INI files start their comments so.
        if (trimmed(line).starts_with(';') || line.starts_with("sep=")) continue;
        in_context(fmt::format("line {}", number),
                   [&] { read_config_line(line, known, folder, settings, has_begun); });
    }
    return settings;
}

Settings read_config_file(const std::filesystem::path& path, std::span<const Option> known) {
    const std::string text = read_text_file(path);
    return in_context(fmt::format("config file {}", path.string()),
                      [&] { return parse_config(text, known, path.parent_path()); });
}

}  // namespace braggtrace

#include "app/batch/manifest.hpp"

#include <algorithm>
#include <map>

#include "app/batch/summary.hpp"
#include "app/config_file.hpp"
#include "io/text_table.hpp"

namespace braggtrace {
namespace {

bool is_name_heading(std::string_view cell) {
    std::string heading = canonical_option_name(cell);
    std::erase(heading, '"');
    return heading == "name";
}

bool heads_notes(std::string_view heading) {
    std::string word = lower_case(heading);
    if (word.ends_with('s')) word.pop_back();
    return word.starts_with('#') || word == "note" || word == "comment" || word == "remark";
}

/// The header and all that follows it. Only the header tells the separator, since the cells of a row may hold
/// any of them.
std::vector<TextRow> manifest_table(std::string_view text) {
    int title_lines = 0;
    for (const std::string_view line : split_lines(text)) {
        for (const char separator : {',', ';', '\t', '|'}) {
            if (trimmed(line).starts_with('#') ||
                std::ranges::none_of(split_text(line, {&separator, 1}), is_name_heading))
                continue;
            const std::string untitled = std::string(title_lines, '\n').append(line.begin(), text.end());
            return parse_table(untitled, separator);
        }
        ++title_lines;
    }
    throw InputError("it has no column \"name\"; start it with a header such as name,ct-dir,rtplan");
}

void check_row_name(const std::string& name) {
    constexpr std::size_t longest = 200;  // File systems allow 255 bytes.
    if (name.empty()) throw InputError("the name is empty; give each row one");
    const auto is_unsafe = [](unsigned char letter) {
        return letter < ' ' || letter == '/' || letter == '\\';
    };
    if (name.size() > longest || name.starts_with('.') || name.ends_with('.') ||
        std::ranges::any_of(name, is_unsafe) || lower_case(name) == summary_file_name) {
        throw InputError(
            "the name {:.80?} cannot be a folder's; choose one of at most {} bytes, without a slash or a dot "
            "at either end, and other than {}",
            name, longest, summary_file_name);
    }
}

/// Takes in the header and then the rows.
class ManifestBuilder {
  public:
    ManifestBuilder(Manifest& manifest, const TextRow& header, std::span<const Option> known)
        : manifest_(manifest), headings_(header.cells) {
        name_position_ = std::ranges::find_if(headings_, is_name_heading) - headings_.begin();
        for (std::size_t i = 0; i < headings_.size(); ++i) {
            if (i == name_position_ || headings_[i].empty() || heads_notes(headings_[i])) continue;
            add_column(canonical_option_name(headings_[i]), known);
            positions_.push_back(i);
        }
    }

    void add_row(TextRow row) {
        for (std::size_t i = 0; i < row.cells.size(); ++i) {
            if (row.cells[i].empty() || (i < headings_.size() && !headings_[i].empty())) continue;
            throw InputError("{:.60?} stands under no heading; quote a cell that holds the separator",
                             row.cells[i]);
        }
        row.cells.resize(headings_.size());
        // Lists that were joined repeat their header.
        if (row.cells == headings_) return;
        const std::string& name = row.cells.at(name_position_);
        check_row_name(name);
        if (const auto [first, is_new] = name_lines_.try_emplace(lower_case(name), row.line); !is_new) {
            throw InputError(
                "the name {:?} is also that of line {}; names must differ by more than letter case", name,
                first->second);
        }
        ManifestRow& added = manifest_.rows.emplace_back(ManifestRow{name, {}});
        for (const std::size_t i : positions_) added.cells.push_back(std::move(row.cells[i]));
    }

  private:
    void add_column(const std::string& name, std::span<const Option> known) {
        if (name == "name" || find_option(manifest_.columns, name) != nullptr)
            throw InputError("the column {} stands twice; keep one", name);
        if (name == "output-directory")
            throw InputError("a row's results go to its name under -o; remove the column {}", name);
        const Option* option = find_option(known, name);
        if (option == nullptr) {
            const std::string hint = suggest_option(name, known);
            throw InputError("the column {:.60?} is no option{}", name,
                             hint.empty() ? "; put # before the heading of a column of notes" : hint);
        }
        manifest_.columns.push_back(*option);
    }

    Manifest& manifest_;
    std::vector<std::string> headings_;
    std::size_t name_position_ = 0;
    /// Where each of the manifest's columns stands in a line.
    std::vector<std::size_t> positions_;
    std::map<std::string, int> name_lines_;
};

}  // namespace

Settings Manifest::settings_of(const ManifestRow& row) const {
    Settings settings;
    for (std::size_t i = 0; i < columns.size(); ++i) settings.add_cell(columns[i], row.cells[i], folder);
    return settings;
}

Manifest read_manifest(const std::filesystem::path& path, std::span<const Option> known) {
    const std::string text = read_text_file(path);
    Manifest manifest{path.parent_path(), {}, {}};
    in_context(path.string(), [&] {
        std::vector<TextRow> table = manifest_table(text);
        if (table.size() < 2) throw InputError("it has no rows below its header");
        ManifestBuilder builder(manifest, table.front(), known);
        for (TextRow& row : std::span(table).subspan(1))
            in_context(fmt::format("line {}", row.line), [&] { builder.add_row(std::move(row)); });
    });
    return manifest;
}

std::vector<const ManifestRow*> rows_of_shard(const Manifest& manifest, const std::string& shard) {
    const std::vector<std::string_view> parts = split_text(shard, "/");
    const auto is_count = [](std::string_view part) {
        return part.size() < 9 && part.find_first_not_of("0123456789") == std::string_view::npos;
    };
    const bool is_pair = parts.size() == 2 && std::ranges::all_of(parts, is_count);
    const std::size_t index = is_pair ? std::stoul(std::string(parts[0])) : 0;
    const std::size_t count = is_pair ? std::stoul(std::string(parts[1])) : 0;
    if (count == 0 || index > count)
        throw InputError("--shard is \"{}\", but must be I/N with I from 1 to N, or from 0 to N - 1", shard);
    std::vector<const ManifestRow*> rows;
    for (std::size_t i = (index + count - 1) % count; i < manifest.rows.size(); i += count)
        rows.push_back(&manifest.rows[i]);
    return rows;
}

}  // namespace braggtrace

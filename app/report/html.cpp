#include "app/report/html.hpp"

namespace braggtrace {
namespace {

constexpr std::string_view page_template =
#include "report/page.html.inc"
    ;
constexpr std::string_view page_style =
#include "report/style.css.inc"
    ;

Html table_row(const TableRow& cells, const char* tag, std::size_t text_columns) {
    Html row;
    for (std::size_t n = 0; n < cells.size(); ++n) {
        row += n < text_columns ? html("<{0}>{1}</{0}>", tag, cells[n])
                                : html(R"(<{0} class="number">{1}</{0}>)", tag, cells[n]);
    }
    return html("<tr>{}</tr>\n", row);
}

}  // namespace

Html::Html(std::string_view text) {
    for (const char letter : text) {
        switch (letter) {
            case '&':
                markup_ += "&amp;";
                break;
            case '<':
                markup_ += "&lt;";
                break;
            case '>':
                markup_ += "&gt;";
                break;
            case '"':
                markup_ += "&quot;";
                break;
            default:
                markup_ += letter;
        }
    }
}

Html Html::trusted(std::string markup) {
    Html result;
    result.markup_ = std::move(markup);
    return result;
}

Html table(const TableRow& headings, const std::vector<TableRow>& rows, std::size_t text_columns) {
    if (rows.empty()) return {};
    Html body;
    for (const TableRow& row : rows) body += table_row(row, "td", text_columns);
    return html("<table><thead>{}</thead><tbody>\n{}</tbody></table>\n",
                table_row(headings, "th", text_columns), body);
}

Html facts(const std::vector<std::pair<std::string, Html>>& entries) {
    Html list;
    for (const auto& [label, value] : entries) {
        if (!value.empty()) list += html("<dt>{}</dt><dd>{}</dd>\n", label, value);
    }
    return html("<dl>{}</dl>\n", list);
}

Html bullet_list(const std::vector<std::string>& lines) {
    Html items;
    for (const std::string& line : lines) items += html("<li>{}</li>\n", line);
    return items.empty() ? items : html("<ul>{}</ul>\n", items);
}

Html section(const Html& heading, const Html& body) {
    return body.empty() ? body : html("<section><h2>{}</h2>\n{}</section>\n", heading, body);
}

std::string page(const Html& title, const Html& body) {
    return fmt::format(page_template, fmt::arg("title", title.markup()), fmt::arg("style", page_style),
                       fmt::arg("body", body.markup()));
}

}  // namespace braggtrace

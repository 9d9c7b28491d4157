#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace braggtrace {

/// Markup. Text can only get into it escaped, so a name from a file always stays text.
class Html {
  public:
    Html() = default;
    Html(std::string_view text);
    Html(const std::string& text) : Html(std::string_view(text)) {}
    Html(const char* text) : Html(std::string_view(text)) {}

    /// Only for what the program itself holds.
    static Html trusted(std::string markup);

    const std::string& markup() const { return markup_; }
    bool empty() const { return markup_.empty(); }
    Html& operator+=(const Html& more) {
        markup_ += more.markup_;
        return *this;
    }
    friend Html operator+(Html first, const Html& second) { return first += second; }

  private:
    std::string markup_;
};

/// What `html` formats for an argument: a number as it is, anything else as markup.
template <class T>
using HtmlArgument = std::conditional_t<std::is_arithmetic_v<T>, T, std::string>;

template <class T>
HtmlArgument<T> html_argument(const T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
        return value;
    } else {
        return Html(value).markup();
    }
}

/// Formats markup. Arguments that are text are escaped.
template <class... Args>
Html html(fmt::format_string<HtmlArgument<Args>...> markup, const Args&... args) {
    return Html::trusted(fmt::format(markup, html_argument(args)...));
}

using TableRow = std::vector<Html>;

/// The first `text_columns` are set flush left, and the others flush right. Nothing if there are no rows.
Html table(const TableRow& headings, const std::vector<TableRow>& rows, std::size_t text_columns = 1);

/// Labels beside their values. Those with an empty value are left out.
Html facts(const std::vector<std::pair<std::string, Html>>& entries);

Html bullet_list(const std::vector<std::string>& lines);

/// Nothing if the body is empty.
Html section(const Html& heading, const Html& body);

/// A whole document, with its style sheet.
std::string page(const Html& title, const Html& body);

}  // namespace braggtrace

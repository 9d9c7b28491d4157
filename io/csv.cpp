#include "io/csv.hpp"

namespace braggtrace {

std::string csv_text(std::string_view text) {
    std::string cell = "\"";
    if (text.find_first_of("=+-@\t\r") == text.find_first_not_of(' ') && !text.empty()) cell += '\'';
    for (const char letter : text) {
        if (letter == '"') cell += '"';
        cell += letter;
    }
    return cell + '"';
}

}  // namespace braggtrace

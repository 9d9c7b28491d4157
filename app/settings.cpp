#include "app/settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "core/errors.hpp"
#include "io/text.hpp"

namespace braggtrace {

std::string canonical_option_name(std::string_view typed) {
    std::string name = fmt::format("{}", fmt::join(split_text(lower_case(typed), " \t_-"), "-"));
    if (name == "isocenter") return "isocentre";
    if (name == "o") return "output-directory";
    return name;
}

const Option* find_option(std::span<const Option> options, std::string_view name) {
    const auto found = std::ranges::find(options, name, &Option::name);
    return found == options.end() ? nullptr : &*found;
}

void Settings::add(const Option& option, std::string value, const std::filesystem::path& folder) {
    // An unset shell variable must not pass for a default.
    if (value.empty()) throw InputError("--{} has an empty value", option.name);
    Entry& entry = entries_[std::string(option.name)];
    if (!option.takes_several() && !entry.values.empty()) {
        if (entry.values.front() == value) return;
        throw InputError(R"(--{} is given twice, as "{}" and "{}"; keep one)", option.name,
                         entry.values.front(), value);
    }
    entry.values.push_back(std::move(value));
    entry.folder = folder;
}

void Settings::add_cell(const Option& option, std::string_view cell, const std::filesystem::path& folder) {
    for (const std::string_view value : split_text(cell, option.takes_several() ? ";" : "")) {
        if (!trimmed(value).empty()) add(option, std::string(trimmed(value)), folder);
    }
}

void Settings::fill_from(const Settings& defaults) {
    entries_.insert(defaults.entries_.begin(), defaults.entries_.end());
}

void Settings::erase(std::string_view name) {
    entries_.erase(std::string(name));
}

bool Settings::has(std::string_view name) const {
    return entries_.contains(name);
}

void Settings::require(std::initializer_list<std::string_view> names) const {
    std::vector<std::string_view> missing(names);
    std::erase_if(missing, [&](std::string_view name) { return has(name); });
    if (missing.empty()) return;
    const bool has_generic =
        std::ranges::count(missing, "machine") + std::ranges::count(missing, "calibration") > 0;
    throw InputError("give --{}{}", fmt::join(missing, ", --"),
                     has_generic
                         ? ". Machine and calibration are never assumed: name your clinic's files, or "
                           "\"generic\" for a trial"
                         : "");
}

bool Settings::flag(std::string_view name) const {
    const std::string value = choice(name, {"no", "yes", "false", "true", "off", "on", "0", "1"});
    return value == "yes" || value == "true" || value == "on" || value == "1";
}

std::optional<std::string> Settings::text(std::string_view name) const {
    const auto entry = entries_.find(name);
    return entry == entries_.end() ? std::nullopt : std::optional(entry->second.values.front());
}

std::vector<std::string> Settings::texts(std::string_view name) const {
    const auto entry = entries_.find(name);
    return entry == entries_.end() ? std::vector<std::string>() : entry->second.values;
}

std::string Settings::choice(std::string_view name, std::initializer_list<std::string_view> choices) const {
    std::string value = lower_case(text(name).value_or(std::string(*choices.begin())));
    if (std::ranges::count(choices, value) == 0) {
        throw InputError("--{} is \"{}\", but must be one of {}", name, *text(name),
                         fmt::join(choices, ", "));
    }
    return value;
}

std::optional<double> Settings::number(std::string_view name, double lowest, double highest) const {
    if (!has(name)) return std::nullopt;
    return parse_number_within(*text(name), lowest, highest, fmt::format("--{}", name));
}

std::optional<double> Settings::percent(std::string_view name, double least_bare, double highest) const {
    std::optional<std::string> typed = text(name);
    if (!typed) return std::nullopt;
    const bool has_sign = typed->ends_with('%');
    if (has_sign) typed->pop_back();
    const double value =
        parse_number_within(trimmed(*typed), 0, highest, fmt::format("--{} in per cent", name));
    if (!has_sign && value > 0 && value < least_bare) {
        throw InputError("--{0} is in per cent: write {1:g}, or {2:g}% if so little is meant", name,
                         100 * value, value);
    }
    return value;
}

std::optional<int> Settings::integer(std::string_view name, int lowest, int highest) const {
    const std::optional<double> value = number(name, lowest, highest);
    if (!value) return std::nullopt;
    if (*value != std::floor(*value))
        throw InputError("--{} is {}, but must be a whole number", name, *value);
    return static_cast<int>(*value);
}

std::optional<Eigen::Vector3d> Settings::point(std::string_view name) const {
    if (!has(name)) return std::nullopt;
    const std::string typed = fmt::format("{}", fmt::join(texts(name), " "));
    std::vector<std::string_view> parts = split_text(typed, " ,;\\()[]");
    // With decimal commas, something else parts the numbers.
    if (parts.size() != 3) parts = split_text(typed, " ;\\()[]");
    if (parts.size() != 3) throw InputError("--{} is \"{}\", but must be X,Y,Z in mm", name, typed);
    Eigen::Vector3d point;
    for (int i = 0; i < 3; ++i)
        point[i] = parse_number_within(parts[i], -1e4, 1e4, fmt::format("a coordinate of --{}", name));
    return point;
}

std::filesystem::path Settings::path(std::string_view name) const {
    return has(name) ? resolve(name, *text(name)) : std::filesystem::path();
}

std::filesystem::path Settings::resolve(std::string_view name, std::string_view text) const {
    // No shell has seen a value in a file, or one after NAME=.
    const char* const home = secure_getenv("HOME");
    if (text.starts_with("~/") && home != nullptr) return std::filesystem::path(home) / text.substr(2);
    const auto entry = entries_.find(name);
    return entry == entries_.end() ? std::filesystem::path(text) : entry->second.folder / text;
}

}  // namespace braggtrace

#include "app/command_line.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <boost/program_options/value_semantic.hpp>
#include <cctype>
#include <ranges>

#include "app/config_file.hpp"
#include "core/errors.hpp"

namespace braggtrace {
namespace {

namespace po = boost::program_options;

po::options_description describe_for_boost(std::span<const Option> options) {
    po::options_description description;
    for (const Option& option : options) {
        const std::string name =
            fmt::format("{}{}", option.name, option.name == "output-directory" ? ",o" : "");
        auto* value = po::value<std::vector<std::string>>();
        if (option.is_switch()) value->zero_tokens();
        if (option.takes_several()) value->multitoken();
        description.add_options()(name.c_str(), value);
    }
    return description;
}

/// A negative number is a value, not an option.
std::vector<po::option> take_negative_number(std::vector<std::string>& arguments) {
    const std::string& word = arguments.front();
    if (word.size() < 2 || word[0] != '-' ||
        (std::isdigit(static_cast<unsigned char>(word[1])) == 0 && word[1] != '.')) {
        return {};
    }
    po::option value("", {word});
    value.original_tokens = value.value;
    arguments.erase(arguments.begin());
    return {value};
}

std::vector<po::option> split_arguments(const Command& command, std::span<const Option> options,
                                        std::span<const std::string> arguments) {
    std::vector<std::string> spelled(arguments.begin(), arguments.end());
    for (std::string& word : spelled) {
        if (word == "--") break;
        if (!word.starts_with("--")) continue;
        const std::size_t name_end = std::min(word.find('='), word.size());
        const std::string name = canonical_option_name(std::string_view(word).substr(0, name_end));
        if (find_option(options, name) == nullptr) {
            const std::string hint = suggest_option(name, options);
            throw InputError("{} has no option {}{}", command.name, word.substr(0, name_end),
                             hint.empty() ? fmt::format("; see braggtrace {} --help", command.name) : hint);
        }
        word.replace(0, name_end, fmt::format("--{}", name));
    }
    const po::options_description description = describe_for_boost(options);
    try {
        return po::command_line_parser(spelled)
            .options(description)
            .style(po::command_line_style::unix_style ^ po::command_line_style::allow_guessing)
            .extra_style_parser(take_negative_number)
            .run()
            .options;
    } catch (const po::error& error) {
        throw InputError("{}; see braggtrace {} --help", error.what(), command.name);
    }
}

/// Takes the operands out. An option with several values gives back those that the command would lack.
std::vector<std::string> take_operands(std::vector<po::option>& parsed, std::size_t wanted) {
    auto found = static_cast<std::size_t>(std::ranges::count(parsed, "", &po::option::string_key));
    std::vector<std::string> operands;
    for (po::option& option : std::views::reverse(parsed)) {
        if (option.string_key.empty()) operands.push_back(option.value.front());
        for (; found < wanted && option.value.size() > 1; ++found) {
            operands.push_back(option.value.back());
            option.value.pop_back();
        }
    }
    std::erase_if(parsed, [](const po::option& option) { return option.string_key.empty(); });
    std::ranges::reverse(operands);
    return operands;
}

}  // namespace

std::vector<Option> options_of(const Command& command) {
    std::vector<Option> options = command.options;
    options.push_back(
        {"config-file", "FILE", "lines of option = value, for options that are not given here"});
    options.push_back({"threads", "N", "the most CPU threads to use (default: one for each core)"});
    options.push_back({"help", "", "show this help"});
    return options;
}

Settings config_for(std::span<const Option> options, const std::filesystem::path& path) {
    std::vector<Option> known(options.begin(), options.end());
    for (const Command& command : all_commands()) {
        known.insert(known.end(), command.options.begin(), command.options.end());
    }
    std::erase_if(known, [](const Option& option) { return option.name == "config-file"; });
    const Settings all = read_config_file(path, known);
    Settings own;
    for (const Option& option : options) {
        for (std::string& value : all.texts(option.name))
            own.add(option, std::move(value), path.parent_path());
    }
    return own;
}

Settings parse_command_line(const Command& command, std::span<const std::string> arguments) {
    const std::vector<Option> options = options_of(command);
    std::vector<po::option> parsed = split_arguments(command, options, arguments);
    Settings settings;
    settings.operands = take_operands(parsed, command.operands.size());
    if (settings.operands.size() > command.operands.size()) {
        throw InputError(
            "\"{}\" belongs to no option; quote a path with spaces, and see braggtrace {} --help",
            settings.operands.back(), command.name);
    }
    if (settings.operands.size() < command.operands.size()) {
        throw InputError("{0} needs {1}; see braggtrace {0} --help", command.name,
                         fmt::join(command.operands, " and "));
    }
    for (const po::option& given : parsed) {
        const Option& option = *find_option(options, given.string_key);
        if (option.is_switch()) settings.add(option, "yes");
        for (const std::string& value : given.value) {
            if (value.starts_with("--"))
                throw InputError("--{} needs a value: {}", option.name, option.value);
            settings.add(option, value);
        }
    }
    if (settings.has("config-file")) settings.fill_from(config_for(options, settings.path("config-file")));
    return settings;
}

}  // namespace braggtrace

#include "app/help.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "app/command_line.hpp"
#include "io/text.hpp"

namespace braggtrace {
namespace {

constexpr std::string_view man_page_form{
#include "shell/braggtrace.1.inc"
};
constexpr std::string_view completion_form{
#include "shell/completion.bash.inc"
};

/// Such as "-o, --output-directory".
std::string spelled_option(const Option& option) {
    return fmt::format("{}--{}", option.name == "output-directory" ? "-o, " : "", option.name);
}

std::string help_row(std::string_view term, std::string_view explanation) {
    constexpr std::size_t column = 30;
    if (term.size() >= column) return fmt::format("  {}\n  {:{}}{}\n", term, "", column, explanation);
    return fmt::format("  {:{}}{}\n", term, column, explanation);
}

std::string roff_text(std::string_view text) {
    std::string escaped(text);
    boost::replace_all(escaped, "\\", "\\e");
    boost::replace_all(escaped, "-", "\\-");
    boost::replace_all(escaped, "\"", "\\(dq");
    return escaped;
}

std::string man_section(const Command& command) {
    std::string section = fmt::format(".SS braggtrace {}", command.name);
    for (const std::string_view operand : command.operands) section += fmt::format(" {}", operand);
    section += fmt::format("\n{}\n", roff_text(command.summary));
    for (const Option& option : options_of(command)) {
        section += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n\\&{}\n", roff_text(spelled_option(option)),
                               roff_text(option.value), roff_text(option.help));
    }
    return section;
}

/// The words that the option's value may be. Those in capitals, such as FILE, stand for something else.
std::string completion_case(const Command& command, const Option& option) {
    std::vector<std::string_view> words = split_text(option.value, "|");
    std::erase_if(words, [](std::string_view word) { return word != lower_case(word) || word == "etc."; });
    if (option.help.find("\"generic\"") != std::string_view::npos) words.emplace_back("generic");
    if (words.empty()) return "";
    const bool takes_files = option.value != lower_case(option.value);
    return fmt::format("        '{} --{}') words='{}' files={} ;;\n", command.name, option.name,
                       fmt::join(words, " "), takes_files ? "yes" : "no");
}

}  // namespace

std::string command_help(const Command& command) {
    std::string help = fmt::format("usage: braggtrace {} ", command.name);
    for (const std::string_view operand : command.operands) help += fmt::format("{} ", operand);
    help += fmt::format("[OPTIONS]\n\n{}\n\noptions:\n", command.summary);
    for (const Option& option : options_of(command)) {
        help += help_row(fmt::format("{} {}", spelled_option(option), option.value), option.help);
    }
    return help;
}

std::string program_help() {
    std::string help =
        "braggtrace calculates the dose of a scanned proton plan on a CT.\n\n"
        "usage: braggtrace [dose] --ct-dir DIR --rtplan FILE --machine FILE --calibration FILE -o DIR\n"
        "       braggtrace COMMAND ...\n"
        "       braggtrace COMMAND --help\n"
        "       braggtrace --version | --man-page | --bash-completion\n\ncommands:\n";
    for (const Command& command : all_commands())
        help += fmt::format("  {:10}{}\n", command.name, command.summary);
    return help +
           "\nexit codes: 0 done, 1 outside tolerance, 2 bad usage or input, 3 device or system failure\n";
}

std::string man_page() {
    std::string commands;
    for (const Command& command : all_commands()) commands += man_section(command);
    return fmt::format(man_page_form, fmt::arg("version", program_version()), fmt::arg("commands", commands));
}

std::string bash_completion() {
    std::vector<std::string_view> names;
    std::string options;
    std::string values;
    for (const Command& command : all_commands()) {
        names.push_back(command.name);
        options += fmt::format("        {}) options='", command.name);
        for (const Option& option : options_of(command)) {
            options += fmt::format("--{} ", option.name);
            values += completion_case(command, option);
        }
        options += "' ;;\n";
    }
    std::string script(completion_form);
    boost::replace_all(script, "COMMAND_NAMES", fmt::format("{}", fmt::join(names, " ")));
    boost::replace_all(script, "        # OPTION_CASES\n", options);
    boost::replace_all(script, "        # VALUE_CASES\n", values);
    return script;
}

}  // namespace braggtrace

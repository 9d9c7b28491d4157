#include "app/command.hpp"

#include <algorithm>
#include <cstdio>
#include <new>

#include "app/command_line.hpp"
#include "app/help.hpp"
#include "core/errors.hpp"
#include "core/parallel.hpp"

namespace braggtrace {
namespace {

bool asks_for_help(const std::string& argument) {
    return argument == "--help" || argument == "-h";
}

int dispatch_command(std::span<const std::string> arguments) {
    if (arguments.empty()) {
        fmt::print(stderr, "{}", program_help());
        return exit_bad_input;
    }
    if (arguments.front() == "--version") {
        fmt::print("braggtrace {}\n", program_version());
        return exit_done;
    }
    if (arguments.front() == "--man-page" || arguments.front() == "--bash-completion") {
        fmt::print("{}", arguments.front() == "--man-page" ? man_page() : bash_completion());
        return exit_done;
    }
    const bool starts_with_help = asks_for_help(arguments.front()) || arguments.front() == "help";
    if (starts_with_help) arguments = arguments.subspan(1);
    if (arguments.empty()) {
        fmt::print("{}", program_help());
        return exit_done;
    }

    const bool is_named = !arguments.front().starts_with('-');
    const std::string name = is_named ? arguments.front() : "dose";
    const std::vector<Command> commands = all_commands();
    const auto command = std::ranges::find(commands, name, &Command::name);
    if (command == commands.end()) throw InputError("\"{}\" is no command; see braggtrace --help", name);
    if (starts_with_help || std::ranges::any_of(arguments, asks_for_help)) {
        fmt::print("{}", command_help(*command));
        return exit_done;
    }
    const Settings settings = parse_command_line(*command, arguments.subspan(is_named ? 1 : 0));
    if (const auto threads = settings.integer("threads", 1, 4096)) limit_threads(*threads);
    return command->run(settings);
}

}  // namespace

std::vector<Command> all_commands() {
    return {
        dose_command(),  demo_command(),   inspect_command(), compare_command(),
        check_command(), robust_command(), batch_command(),   bench_command(),
    };
}

std::string_view program_version() {
    return BRAGGTRACE_VERSION;
}

Failure failure_of(const std::exception& error) {
    if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr)
        return {exit_system_failure, "out of memory; free some, or use a coarser --grid"};
    return {dynamic_cast<const InputError*>(&error) != nullptr ? exit_bad_input : exit_system_failure,
            error.what()};
}

int run_program(std::span<const std::string> arguments) {
    try {
        const int exit_code = dispatch_command(arguments);
        if (std::fflush(stdout) != 0) throw SystemError("cannot write to standard output");
        return exit_code;
    } catch (const std::exception& error) {
        const Failure failure = failure_of(error);
        std::fprintf(stderr, "braggtrace: %s\n", failure.message);
        return failure.exit_code;
    }
}

}  // namespace braggtrace

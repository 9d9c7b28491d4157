#pragma once

#include <exception>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "app/settings.hpp"

namespace braggtrace {

inline constexpr int exit_done = 0;
inline constexpr int exit_outside_tolerance = 1;
inline constexpr int exit_bad_input = 2;
inline constexpr int exit_system_failure = 3;

/// A subcommand. Each is defined in app/NAME.cpp, declared below and listed in app/command.cpp.
struct Command {
    std::string_view name;
    /// One word for each argument that it needs besides options, such as {"REFERENCE", "EVALUATED"}.
    std::vector<std::string_view> operands;
    std::string_view summary;
    /// Every subcommand also has --help, --config-file and --threads.
    std::vector<Option> options;
    /// Returns the exit code, or throws InputError or SystemError.
    int (*run)(const Settings&) = nullptr;
};

Command dose_command();
Command demo_command();
Command inspect_command();
Command compare_command();
Command check_command();
Command robust_command();
Command batch_command();
Command bench_command();

std::vector<Command> all_commands();

/// Such as "0.1.0".
std::string_view program_version();

struct Failure {
    int exit_code = exit_system_failure;
    const char* message = "";
};

/// What an exception means to the user. The message lives as long as the exception.
Failure failure_of(const std::exception& error);

/// The whole program: takes the arguments after its name, reports errors, and returns the exit code.
int run_program(std::span<const std::string> arguments);

}  // namespace braggtrace

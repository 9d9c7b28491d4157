#pragma once

#include <span>
#include <string>

#include "app/command.hpp"

namespace braggtrace {

/// The command's own options, and those that every command has.
std::vector<Option> options_of(const Command& command);

/// One config file serves all commands, so each takes its own options from it and passes over the others'.
Settings config_for(std::span<const Option> options, const std::filesystem::path& path);

/// The arguments after the command's name, with what their config file adds.
Settings parse_command_line(const Command& command, std::span<const std::string> arguments);

}  // namespace braggtrace

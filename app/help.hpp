#pragma once

#include <string>

#include "app/command.hpp"

// The help, the man page and the completion, all made from the commands' tables of options.

namespace braggtrace {

std::string command_help(const Command& command);
std::string program_help();
/// In roff.
std::string man_page();
std::string bash_completion();

}  // namespace braggtrace

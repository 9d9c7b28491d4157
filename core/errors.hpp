#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string_view>
#include <utility>

namespace braggtrace {

/// Bad usage or input (exit code 2). The message names the cause and, where there is one, the remedy.
class InputError : public std::runtime_error {
  public:
    template <class... Args>
    explicit InputError(fmt::format_string<Args...> message, Args&&... args)
        : std::runtime_error(fmt::format(message, std::forward<Args>(args)...)) {}
};

/// A failure of the device or the system (exit code 3).
class SystemError : public std::runtime_error {
  public:
    template <class... Args>
    explicit SystemError(fmt::format_string<Args...> message, Args&&... args)
        : std::runtime_error(fmt::format(message, std::forward<Args>(args)...)) {}
};

/// Runs `step`, and puts `context` (a file, a beam or a line) before the message of its InputError.
template <class Step>
auto in_context(std::string_view context, const Step& step) {
    try {
        return step();
    } catch (const InputError& error) {
        throw InputError("{}: {}", context, error.what());
    }
}

}  // namespace braggtrace

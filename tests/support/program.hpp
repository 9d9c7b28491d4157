#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace braggtrace::test {

struct Outcome {
    /// 128 plus the signal's number if it was killed.
    int exit_code = 0;
    std::string output;
    std::string errors;
};

/// Runs a program from the PATH, without a shell, and waits for it.
Outcome run(std::vector<std::string> command);

/// Runs the `braggtrace` that lies beside the test program.
Outcome run_braggtrace(std::vector<std::string> arguments);

/// Where the test program and `braggtrace` are.
std::filesystem::path program_folder();

}  // namespace braggtrace::test

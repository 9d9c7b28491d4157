// With no arguments, runs every test that this machine can run. `[gpu]` or `[shared]` as the first argument
// runs those alone, and exits with CTest's code for "skipped" if the card or the folder is not there.
#ifdef BRAGGTRACE_CATCH2_V2
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
#else
#include <catch2/catch_session.hpp>
#endif

#include <algorithm>
#include <iostream>
#include <string>
#include <vector>

#include "kernels/engine.hpp"
#include "tests/support/files.hpp"

namespace {

constexpr int skipped_exit_code = 77;

/// Why the tests with that tag cannot run here. Empty if they can.
std::string obstacle(const std::string& tag) {
    if (tag == "[shared]")
        return std::filesystem::exists(braggtrace::test::shared_folder() / "cases") ? "" : "no ../shared";
    const braggtrace::GpuSurvey survey = braggtrace::survey_gpus();
    return survey.cards.empty() ? survey.problem : survey.cards.front().problem;
}

}  // namespace

int main(int argc, char** argv) {
    std::vector<const char*> arguments(argv, argv + argc);
    std::string exclusions;
    for (const std::string tag : {"[gpu]", "[shared]"}) {
        if (argc > 1 && argv[1] != tag) continue;
        const std::string reason = obstacle(tag);
        if (reason.empty()) continue;
        std::cout << "Skipped the " << tag << " tests: " << reason << '\n';
        if (argc > 1) return skipped_exit_code;
        exclusions += "~" + tag;
    }
    if (!exclusions.empty()) arguments.push_back(exclusions.c_str());
    // Catch2 returns the number of failures, which must not be taken for "skipped".
    return std::min(1, Catch::Session().run(static_cast<int>(arguments.size()), arguments.data()));
}

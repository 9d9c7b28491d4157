#include "app/help.hpp"

#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/support/program.hpp"

namespace braggtrace::test {

TEST_CASE("bash completes commands, options, choices and files") {
    const ScratchFolder folder;
    folder.write("completion", bash_completion());
    folder.write("general plan.dcm", "");
    const auto completions = [&](const std::string& typed) {
        const std::string script = R"(cd "$0" && . ./completion && COMP_WORDS=(braggtrace $1) &&
            COMP_CWORD=$((${#COMP_WORDS[@]} - 1)) && _braggtrace && IFS=, && printf %s "${COMPREPLY[*]}")";
        return run({"bash", "-c", script, folder.path(), typed}).output;
    };
    CHECK(completions("b") == "batch,bench");
    CHECK(completions("batch --sha") == "--shard");
    CHECK(completions("--backend c") == "cuda,cpu");
    CHECK(completions("check --machine g") == "generic,general plan.dcm");
    CHECK(completions("dose --rtplan g") == "general plan.dcm");
}

TEST_CASE("the man page has each command with its options") {
    const std::string page = man_page();
    const std::size_t section = page.find(".SS braggtrace batch MANIFEST.csv\n");
    CHECK(page.find(R"(\fB\-\-shard\fR \fII/N\fR)", section) < page.find("\n.S", section));
}

}  // namespace braggtrace::test

#include "tests/support/program.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <system_error>

#include "tests/support/files.hpp"

namespace braggtrace::test {

Outcome run(std::vector<std::string> command) {
    const ScratchFolder streams;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, (streams / "out").c_str(), O_WRONLY | O_CREAT,
                                     0600);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, (streams / "err").c_str(), O_WRONLY | O_CREAT,
                                     0600);
    std::vector<char*> words(command.size() + 1, nullptr);
    for (std::size_t i = 0; i < command.size(); ++i) words[i] = command[i].data();

    pid_t child = 0;
    const int failure = posix_spawnp(&child, words.front(), &actions, nullptr, words.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (failure != 0) throw std::system_error(failure, std::generic_category(), command.front());
    int status = 0;
    waitpid(child, &status, 0);
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_file(streams / "out"),
            read_file(streams / "err")};
}

Outcome run_braggtrace(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), program_folder() / "braggtrace");
    return run(std::move(arguments));
}

std::filesystem::path program_folder() {
    return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

}  // namespace braggtrace::test

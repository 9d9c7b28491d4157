#include <csignal>

#include "app/command.hpp"

int main(int argc, char** argv) {
    // A cap on file size then fails the write, as a full disk does, and the run cleans up after itself.
    std::signal(SIGXFSZ, SIG_IGN);
    return braggtrace::run_program(std::vector<std::string>(argv + 1, argv + argc));
}

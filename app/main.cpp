#include "app/command.hpp"

int main(int argc, char** argv) {
    return braggtrace::run_program(std::vector<std::string>(argv + 1, argv + argc));
}

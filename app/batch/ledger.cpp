#include "app/batch/ledger.hpp"

#include <fstream>
#include <nlohmann/json.hpp>

#include "app/command.hpp"
#include "core/errors.hpp"
#include "io/output_folder.hpp"

namespace braggtrace {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RowOutcome, exit_code, message, figures, recipe, program, run)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FileState, path, stamp, content)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RowFiles, inputs, outputs, offered, frame_of_reference)

namespace {

/// The outcome has the first line to itself, so that a summary need not read the long second one.
template <class Part>
std::optional<Part> read_ledger_line(const std::filesystem::path& file, int number) {
    std::ifstream in(file);
    std::string line;
    for (int i = 0; i < number; ++i) std::getline(in, line);
    try {
        return nlohmann::json::parse(line).get<Part>();
    } catch (const nlohmann::json::exception&) {
        return std::nullopt;
    }
}

std::string ledger_line(const nlohmann::json& part) {
    return part.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

}  // namespace

bool RowOutcome::has_failed() const {
    return exit_code > exit_outside_tolerance;
}

std::string_view RowOutcome::status() const {
    if (has_failed()) return "failed";
    return exit_code == exit_done ? "ok" : "outside tolerance";
}

Ledger::Ledger(const std::filesystem::path& output_directory) : folder_(output_directory / ".batch") {
    std::error_code error;
    std::filesystem::create_directories(folder_, error);
    if (error) throw SystemError("cannot create {}: {}", folder_.string(), error.message());
}

std::optional<RowOutcome> Ledger::outcome(const std::string& name) const {
    return read_ledger_line<RowOutcome>(folder_ / name, 1);
}

std::optional<RowFiles> Ledger::files(const std::string& name) const {
    return read_ledger_line<RowFiles>(folder_ / name, 2);
}

void Ledger::write(const std::string& name, const RowOutcome& outcome, const RowFiles& files) const {
    write_text_file(folder_ / name, ledger_line(outcome) + ledger_line(files));
}

FileLock Ledger::lock(std::string_view name) const {
    return FileLock(folder_ / name);
}

}  // namespace braggtrace

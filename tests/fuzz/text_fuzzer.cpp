// The same text as a machine, a calibration and a config file.
#include "app/config_file.hpp"
#include "app/dose_options.hpp"
#include "core/errors.hpp"
#include "io/calibration_reader.hpp"
#include "io/machine_reader.hpp"

namespace {

template <class Parse>
bool is_accepted(const Parse& parse) {
    try {
        parse();
    } catch (const braggtrace::InputError&) {
        return false;
    }
    return true;
}

}  // namespace

int fuzz_text(const char* data, std::size_t size) asm("LLVMFuzzerTestOneInput");

int fuzz_text(const char* data, std::size_t size) {
    using namespace braggtrace;
    const std::string_view text(data, size);
    is_accepted([&] { parse_machine(text).at(100); });
    is_accepted([&] { parse_calibration(text).curve.material(100); });
    is_accepted(
        [&] { read_case_options(parse_config(text, join_options({input_options(), case_options()}), "")); });
    return 0;
}

#include <fmt/format.h>

#include "app/command.hpp"
#include "app/descriptions.hpp"
#include "app/engine_choice.hpp"
#include "app/robust/robustness.hpp"

namespace braggtrace {
namespace {

int run_robust_command(const Settings& settings) {
    settings.require({"ct-dir", "rtplan", "machine", "calibration", "output-directory"});
    EngineChoice choice(read_engine_options(settings));
    const RobustCase robust = load_robust_case(settings);
    const std::size_t count = robust.scenarios.errors.size();
    const std::unique_ptr<Engine> engine = choice.take(robust.loaded.job(), static_cast<double>(count + 1));
    const Robustness result = calculate_robustness(robust, *engine);
    const std::vector<std::string> names = write_robust_outputs(robust, result);

    fmt::print("{}{}{}{}", describe_case(robust.loaded), describe_backend(result.nominal),
               labelled_lines(fmt::format("{} scenarios", count), robust_headlines(robust, result)),
               describe_outputs(names, robust.output.directory));
    return exit_done;
}

}  // namespace

Command robust_command() {
    return {"robust",
            {},
            "Calculate set-up and range errors: the lowest and highest dose, DVH bands and a report.",
            join_options(
                {input_options(), scenario_options(), case_options(), output_options(), engine_options()}),
            run_robust_command};
}

}  // namespace braggtrace

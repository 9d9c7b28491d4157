#include <fmt/format.h>

#include "app/command.hpp"
#include "app/descriptions.hpp"
#include "app/dose_workflow.hpp"
#include "app/engine_choice.hpp"
#include "core/analysis/sampling.hpp"

namespace braggtrace {
namespace {

int run_dose_command(const Settings& settings) {
    settings.require({"ct-dir", "rtplan", "machine", "calibration", "output-directory"});
    const CaseOptions options = read_case_options(settings);
    const OutputOptions output = read_output_options(settings);
    EngineChoice choice(read_engine_options(settings));

    const Case loaded = load_case(options);
    check_output_format(loaded, output);
    const std::unique_ptr<Engine> engine = choice.take(loaded.job(), output.per_beam && output.let ? 2 : 1);
    const DoseResult result = calculate_dose(loaded, *engine, output);
    const std::vector<std::string> names = write_dose_outputs(loaded, result, output);

    std::string maxima =
        labelled_line("Maximum", fmt::format("{:.4g} Gy, physical, over all fractions", result.highest));
    if (output.rbe) {
        maxima += labelled_line(
            "", fmt::format("{:.4g} Gy(RBE), with {}", maximum(result.effective), output.rbe->summary()));
    }
    fmt::print("{}{}{}{}", describe_case(loaded), describe_backend(result), maxima,
               describe_outputs(names, output.directory));
    return exit_done;
}

}  // namespace

Command dose_command() {
    return {"dose",
            {},
            "Calculate a plan's dose and write it as an RT Dose.",
            join_options({input_options(), case_options(), output_options(), engine_options()}),
            run_dose_command};
}

}  // namespace braggtrace

#include <algorithm>

#include "app/check/check_report.hpp"
#include "app/command.hpp"
#include "app/demo/demo_export.hpp"
#include "app/descriptions.hpp"

namespace braggtrace {
namespace {

int run_demo_command(const Settings& settings) {
    const std::filesystem::path directory =
        settings.has("output-directory") ? settings.path("output-directory") : "braggtrace-demo";
    const std::filesystem::path folder = directory / "demo_patient";
    // The demo is there to show what this machine can do, so it takes a card even where the CPU ends sooner.
    const EngineOptions options = read_engine_options(settings);
    const bool use_card = options.backend == Backend::cuda ||
                          (options.backend == Backend::automatic &&
                           std::ranges::any_of(survey_gpus().cards, [&](const GpuInfo& card) {
                               return card.id == options.gpu_id && card.problem.empty();
                           }));
    const std::unique_ptr<Engine> engine = use_card ? make_cuda_engine(options.gpu_id) : make_cpu_engine();
    write_demo_export(folder, *engine);
    fmt::print("{}", labelled_line("Demo", fmt::format("an invented patient and plan, written as DICOM to {}",
                                                       folder.string())));

    Settings generic;
    for (const char* name : {"machine", "calibration"}) generic.add({name, "FILE", ""}, "generic");
    PlanCheck check = load_plan_check(folder, generic);
    check.caveat = demo_dose_caveat;
    return finish_check(check, *engine, directory);
}

}  // namespace

Command demo_command() {
    return {"demo",
            {},
            "Take an invented patient and plan through every step, into braggtrace-demo or -o.",
            join_options({{output_directory_option}, engine_options()}),
            run_demo_command};
}

}  // namespace braggtrace

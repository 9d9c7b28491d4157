#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "app/command.hpp"
#include "app/dose_case.hpp"
#include "app/engine_choice.hpp"
#include "app/robust/scenarios.hpp"
#include "app/stopwatch.hpp"

namespace braggtrace {
namespace {

/// Times of repeated runs, ms.
class TimeSamples {
  public:
    void add(double milliseconds) {
        sorted_.insert(std::ranges::upper_bound(sorted_, milliseconds), milliseconds);
    }
    double median() const { return quantile(0.5); }
    /// From the first quartile to the third.
    double spread() const { return quantile(0.75) - quantile(0.25); }

  private:
    double quantile(double share) const {
        return sorted_[std::lround(share * static_cast<double>(sorted_.size() - 1))];
    }

    std::vector<double> sorted_;
};

using NamedTimes = std::vector<std::pair<std::string, TimeSamples>>;

struct BenchTimes {
    NamedTimes totals;
    NamedTimes stages;
};

template <class Work>
TimeSamples time_warm(int repeats, Work work) {
    work();
    TimeSamples times;
    for (int repeat = 0; repeat < repeats; ++repeat) {
        const Stopwatch stopwatch;
        work();
        times.add(1e3 * stopwatch.seconds());
    }
    return times;
}

auto pin_job(Engine& engine, const DoseJob& job, std::span<const float> first_result,
             std::span<const float> second_result) {
    return std::array{engine.pin(std::as_bytes(std::span(job.patient->codes.values))),
                      engine.pin(std::as_bytes(first_result)), engine.pin(std::as_bytes(second_result))};
}

/// Each repetition plans and calculates the job afresh. Only allocations and the base data are kept.
BenchTimes run_benchmark(const DoseJob& job, Engine& engine, bool with_let, int repeats) {
    Buffer<float> dose(job.grid.voxel_count(), 0);
    Buffer<float> let(with_let ? dose.size() : 0, 0);
    const auto pins = pin_job(engine, job, dose, let);
    BenchTimes times;
    times.totals.emplace_back("host", time_warm(repeats, [&] { engine.calculate(job, dose, let); }));
    times.totals.emplace_back("resident",
                              time_warm(repeats, [&] { engine.repeat_resident(job, with_let, nullptr); }));
    for (int repeat = 0; repeat < repeats; ++repeat) {
        std::vector<StageTime> stages;
        engine.repeat_resident(job, with_let, &stages);
        times.stages.resize(stages.size());
        for (std::size_t i = 0; i < stages.size(); ++i) {
            times.stages[i].first = stages[i].name;
            times.stages[i].second.add(stages[i].milliseconds);
        }
    }
    return times;
}

/// From host memory to the lowest and highest dose in host memory.
TimeSamples time_scenarios(const DoseJob& job, Engine& engine, int repeats) {
    const std::vector<Scenario> scenarios = usual_21_scenarios(3, 3.5).errors;
    Buffer<float> lowest(job.grid.voxel_count(), 0);
    Buffer<float> highest(lowest.size(), 0);
    const auto pins = pin_job(engine, job, lowest, highest);
    return time_warm(repeats, [&] { engine.calculate_envelope(job, scenarios, lowest, highest, {}); });
}

void print_bench_json(const BenchTimes& times, const Engine& engine, int repeats) {
    nlohmann::ordered_json json{
        {"backend", engine.backend()}, {"device", engine.device()}, {"repeats", repeats}};
    for (const auto& [name, samples] : times.totals) {
        json[name + "_ms"] = samples.median();
        json[name + "_spread_ms"] = samples.spread();
    }
    for (const auto& [name, samples] : times.stages)
        json["stages"].push_back({{"name", name}, {"ms", samples.median()}, {"spread_ms", samples.spread()}});
    fmt::print("{}\n", json.dump(2));
}

void print_bench_table(const BenchTimes& times, const Engine& engine, int repeats) {
    fmt::print("{} ({}): medians of {} warm runs, with the range between their quartiles\n", engine.backend(),
               engine.device(), repeats);
    const auto print_row = [](const std::string& name, const TimeSamples& samples) {
        fmt::print("{:22}{:10.3f} ms  ({:.3f})\n", name, samples.median(), samples.spread());
    };
    for (const auto& [name, samples] : times.totals) print_row(name + "_ms", samples);
    fmt::print("Stages, run one at a time:\n");
    for (const auto& [name, samples] : times.stages) print_row("  " + name, samples);
}

int run_bench_command(const Settings& settings) {
    settings.require({"ct-dir", "rtplan", "machine", "calibration"});
    const CaseOptions options = read_case_options(settings);
    const std::optional<int> wanted_repeats = settings.integer("repeats", 1, 10000);
    EngineChoice choice(read_engine_options(settings));
    const Case loaded = load_case(options);
    // The device is warm here, so its start does not count against it.
    const std::unique_ptr<Engine> engine = choice.take(loaded.job(), std::numeric_limits<double>::infinity());
    const int repeats = wanted_repeats.value_or(engine->backend() == "cpu" ? 5 : 51);
    BenchTimes times = run_benchmark(loaded.job(), *engine, settings.flag("let"), repeats);
    if (settings.flag("robust"))
        times.totals.emplace_back("robust", time_scenarios(loaded.job(), *engine, repeats));
    (settings.flag("json") ? print_bench_json : print_bench_table)(times, *engine, repeats);
    return exit_done;
}

}  // namespace

Command bench_command() {
    return {"bench",
            {},
            "Time the dose calculation and its stages on a warm device.",
            join_options({input_options(),
                          case_options(),
                          engine_options(),
                          {{"let", "", "also calculate LET"},
                           {"robust", "", "also time the usual 21 set-up and range scenarios"},
                           {"repeats", "N", "runs to time (default: 51 on a GPU, 5 on the CPU)"},
                           {"json", "", "print JSON"}}}),
            run_bench_command};
}

}  // namespace braggtrace

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>

#include "core/errors.hpp"
#include "core/parallel.hpp"
#include "kernels/cpu/stages.hpp"
#include "kernels/plan/ct_box.hpp"
#include "kernels/stage_times.hpp"
#include "kernels/stages/envelope.hpp"
#include "kernels/stages/transfer.hpp"

namespace braggtrace {
namespace {

/// Grows a buffer without copying what it held.
template <class T>
T* room_for(Buffer<T>& buffer, std::size_t count) {
    if (buffer.size() < count) {
        buffer = {};
        buffer.resize(count);
    }
    return buffer.data();
}

/// Runs `task(first, end)` over the voxels of a grid, a slice at a time.
template <class Task>
void for_each_slice(const Grid& grid, Task task) {
    parallel_for(grid.size.z(),
                 [&](int slice) { task(grid.offset(0, 0, slice), grid.offset(0, 0, slice + 1)); });
}

/// Where there are few tiles for the threads, each is cut in depth. A cut costs one more node of fluence, and
/// does not change the result.
std::vector<cpu::TileSpan> share_out_tiles(const FanGeometry& geometry) {
    const int tiles = ((geometry.width - 1) / cpu::tile + 1) * ((geometry.height - 1) / cpu::tile + 1);
    const int cuts = 4 * (thread_count() - 1) / tiles;
    const int length = std::max(2, geometry.intervals / (cuts + 1) + 1);
    std::vector<cpu::TileSpan> spans;
    for (int top = 0; top < geometry.height; top += cpu::tile)
        for (int left = 0; left < geometry.width; left += cpu::tile)
            for (int first = 0; first < geometry.intervals; first += length)
                spans.push_back({left, top, first, std::min(first + length, geometry.intervals)});
    return spans;
}

/// Takes one fan at a time through all stages, so that memory does not grow with the number of beams.
class CpuEngine final : public Engine {
  public:
    std::string backend() const override { return "cpu"; }
    std::string device() const override {
        return fmt::format("CPU, {} thread{}", thread_count(), thread_count() == 1 ? "" : "s");
    }

    void calculate(const DoseJob& job, std::span<float> dose, std::span<float> let) override {
        run(job, {}, dose, let, nullptr);
    }

    void calculate_envelope(const DoseJob& job, std::span<const Scenario> scenarios, std::span<float> lowest,
                            std::span<float> highest, const ScenarioVisitor& visit) override {
        const std::span dose(room_for(results_, lowest.size()), lowest.size());
        for (int index = 0; index < std::ssize(scenarios); ++index) {
            run(job, scenarios[index], dose, {}, nullptr);
            for_each_slice(job.grid, [&](std::size_t first, std::size_t end) {
                for (std::size_t i = first; i < end; ++i)
                    widen_envelope(dose[i], index == 0, lowest[i], highest[i]);
            });
            if (visit) visit(index, dose);
        }
    }

    std::shared_ptr<void> pin(std::span<const std::byte> /*memory*/) override { return nullptr; }

    void repeat_resident(const DoseJob& job, bool with_let, std::vector<StageTime>* stages) override {
        const std::size_t voxels = job.grid.voxel_count();
        float* results = room_for(results_, 2 * voxels);
        run(job, {}, {results, voxels}, {results + voxels, with_let ? voxels : 0}, stages);
    }

  private:
    struct ChannelMemory {
        Buffer<float> core_tables;
        Buffer<HaloDose> halo_tables;
        Buffer<float> deposits;
    };

    void run(const DoseJob& job, const Scenario& scenario, std::span<float> dose, std::span<float> let,
             std::vector<StageTime>* stages) {
        stages_ = stages;
        stage_start_ = std::chrono::steady_clock::now();
        const Schedule schedule(job, scenario);
        const JobView view{view_of(*job.patient), schedule.sources.data(), schedule.spots.data(),
                           schedule.shadows.data(), &variance_ladder()};
        end_stage("plan");

        std::vector<cpu::Channel> channels{prepare_channel(job.grid, schedule, Quantity::dose, dose)};
        if (!let.empty())
            channels.push_back(prepare_channel(job.grid, schedule, Quantity::dose_times_let, let));
        for (const Fan& fan : schedule.fans) add_fan(view, fan, job.grid, channels);
        if (let.empty()) return;
        for_each_slice(job.grid, [&](std::size_t first, std::size_t end) {
            for (std::size_t i = first; i < end; ++i) let[i] = mean_let(dose[i], let[i]);
        });
        end_stage("transfer");
    }

    cpu::Channel prepare_channel(const Grid& grid, const Schedule& schedule, Quantity quantity,
                                 std::span<float> result) {
        ChannelMemory& memory = channel_memory_.at(static_cast<int>(quantity));
        const std::size_t entries = schedule.layers.size() * depth_bins;
        const DepthTables tables{room_for(memory.core_tables, entries),
                                 room_for(memory.halo_tables, entries)};
        parallel_for(static_cast<int>(schedule.layers.size()), [&](int layer) {
            cpu::tabulate_layer(schedule.layers[layer], layer, quantity, tables);
        });
        end_stage("tables");

        for_each_slice(grid, [&](std::size_t first, std::size_t end) {
            std::fill(&result[first], result.data() + end, 0.0f);
        });
        end_stage("clear");
        std::size_t deposits = 0;
        for (const Fan& fan : schedule.fans)
            deposits = std::max(deposits, fan.deposit_arrays() * fan.cells());
        return {tables, room_for(memory.deposits, deposits), nullptr, result.data()};
    }

    void add_fan(const JobView& view, Fan fan, const Grid& grid, std::span<cpu::Channel> channels) {
        // The fan's doses take the place of the trace, once that has served its purpose.
        float* memory =
            room_for(trace_, std::max(TraceArrays::floats(fan), channels.size() * fan.window_cells()));
        for (std::size_t i = 0; i < channels.size(); ++i)
            channels[i].fan_dose = memory + i * fan.window_cells();
        const TraceArrays trace = TraceArrays::within(memory, fan);
        fan.geometry.intervals = trace_until_spent(view, fan, trace);
        end_stage(stage_name(fan, "trace"));

        const float* spreads = spread_sources(view, fan, trace);
        end_stage(stage_name(fan, "spread"));

        const std::vector<cpu::TileSpan> spans = share_out_tiles(fan.geometry);
        parallel_for(static_cast<int>(spans.size()), [&](int index) {
            cpu::deposit_tile(view, fan, trace, spreads, spans[index], channels);
        });
        end_stage(stage_name(fan, "deposit"));

        parallel_for(fan.geometry.planes(), [&](int plane) {
            for (const cpu::Channel& channel : channels)
                cpu::superpose_plane(*view.ladder, fan, plane, channel.deposits, channel.fan_dose);
        });
        end_stage(stage_name(fan, "superposition"));

        parallel_for(grid.size.z(), [&](int slice) {
            cpu::transfer_slice(fan, grid.size.x(), grid.size.y(), slice, channels);
        });
        end_stage(stage_name(fan, "transfer"));
    }

    /// Returns the intervals traced. No dose lies in the last of them, unless the fan ends first.
    int trace_until_spent(const JobView& view, const Fan& fan, const TraceArrays& trace) {
        tracers_.resize(fan.geometry.rays());
        int interval = 0;
        for (std::atomic<bool> any_unspent = true; any_unspent && interval < fan.geometry.intervals;
             ++interval) {
            any_unspent = false;
            parallel_for(fan.geometry.height, [&](int row) {
                if (cpu::trace_row(view.patient, fan, row, interval, tracers_.data(), trace))
                    any_unspent = true;
            });
        }
        return interval;
    }

    const float* spread_sources(const JobView& view, const Fan& fan, const TraceArrays& trace) {
        const FanGeometry& geometry = fan.geometry;
        std::vector<float> least_depths(geometry.nodes());
        for (int node = 0; node < geometry.nodes(); ++node)
            least_depths[node] =
                Eigen::ArrayXf::Map(trace.depth + fan.cell(0, node * planes_per_interval), geometry.rays())
                    .minCoeff();
        float* spreads = room_for(spreads_, static_cast<std::size_t>(fan.sources) * geometry.nodes());
        parallel_for(fan.sources, [&](int source) {
            cpu::spread_source(view, fan, trace, least_depths, source, spreads);
        });
        return spreads;
    }

    void end_stage(std::string_view name) {
        if (stages_ == nullptr) return;
        const auto start = std::exchange(stage_start_, std::chrono::steady_clock::now());
        add_stage_time(*stages_, name,
                       std::chrono::duration<double, std::milli>(stage_start_ - start).count());
    }

    std::array<ChannelMemory, max_quantities> channel_memory_;
    std::vector<RayTracer> tracers_;
    Buffer<float> trace_;
    Buffer<float> spreads_;
    Buffer<float> results_;
    std::vector<StageTime>* stages_ = nullptr;
    std::chrono::steady_clock::time_point stage_start_;
};

}  // namespace

std::unique_ptr<Engine> make_cpu_engine() {
    return std::make_unique<CpuEngine>();
}

}  // namespace braggtrace

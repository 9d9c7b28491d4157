#include "kernels/cuda/pipeline.hpp"

#include <cstdlib>

#include "kernels/stage_times.hpp"

namespace braggtrace::cuda {

Pipeline::Pipeline() : synchronous_(secure_getenv("BRAGGTRACE_SYNC") != nullptr) {
    const WaterView water = embedded_water();
    const auto place = [&](Carver carver) {
        const auto put = [&]<class T>(const T* values, int count) {
            T* copy = carver.take<T>(count);
            if (copy != nullptr)
                check(cudaMemcpyAsync(copy, values, count * sizeof(T), cudaMemcpyHostToDevice, stream()),
                      "copying the base data");
            return copy;
        };
        water_ = {put(water.ranges, water.energies), put(water.doses, water.energies * water_dose_rows),
                  put(water.halos, water.energies * water_halo_rows), water.energies};
        ladder_ = put(&variance_ladder(), 1);
        return carver.used();
    };
    constants_.reserve(place(Carver()));
    place(Carver(constants_.data()));
}

template <class Launch>
void Pipeline::stage(std::string_view name, cudaStream_t stream, Launch launch) {
    if (stages_ != nullptr) check(cudaEventRecord(stage_start_.get(), stream), name);
    launch();
    check(cudaGetLastError(), name);
    if (stages_ != nullptr) check(cudaEventRecord(stage_end_.get(), stream), name);
    if (stages_ != nullptr || synchronous_) check(cudaStreamSynchronize(stream), name);
    if (stages_ == nullptr) return;
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, stage_start_.get(), stage_end_.get()), name);
    add_stage_time(*stages_, name, milliseconds);
}

void Pipeline::run(const PatientView& patient, const ScheduleMemory& memory, const DeviceGrid& grid,
                   std::vector<StageTime>* stages) {
    stages_ = stages;
    const PackedInputs& inputs = memory.inputs;
    const JobView job{patient, inputs.sources, inputs.spots, inputs.shadows, ladder_};
    const std::span tables(memory.tables, grid.let == nullptr ? 1 : 2);
    check(cudaEventRecord(inputs_ready_.get(), stream()), "starting the fans");
    for (std::size_t q = 0; q < tables.size() && memory.layers > 0; ++q)
        stage("tables", stream(), [&] {
            launch_tabulate(water_, inputs.layers, memory.layers, static_cast<Quantity>(q), tables[q],
                            stream());
        });

    check(cudaEventRecord(tables_ready_.get(), stream()), "tables");

    for (const FanGroup& group : memory.groups) {
        // The group before it has to be done with their memory.
        if (!group.is_first) check(cudaEventRecord(inputs_ready_.get(), stream()), "starting the fans");
        for (int index = 0; index < group.count; ++index) {
            const Lane& lane = lanes_.at(index);
            cudaStream_t side = (group.fans[index].fan.kind == FanKind::core ? lane.core : lane.halo).get();
            check(cudaStreamWaitEvent(side, inputs_ready_.get()), "starting a fan");
            run_fan(job, group.fans[index], tables, side);
            check(cudaEventRecord(lane.done.get(), side), "ending a fan");
            check(cudaStreamWaitEvent(stream(), lane.done.get()), "ending a fan");
        }
        stage("transfer", stream(), [&] { launch_transfer(group, grid, stream()); });
    }
}

void Pipeline::run_fan(const JobView& job, const DeviceFan& fan, std::span<const DepthTables> tables,
                       cudaStream_t stream) {
    stage(stage_name(fan.fan, "sample"), stream, [&] { launch_sample(job, fan, stream); });
    stage(stage_name(fan.fan, "trace"), stream, [&] { launch_trace(fan, stream); });
    stage(stage_name(fan.fan, "nodes"), stream, [&] { launch_nodes(fan, stream); });
    stage(stage_name(fan.fan, "spread"), stream, [&] { launch_spread(job, fan, stream); });
    stage(stage_name(fan.fan, "fluence"), stream, [&] { launch_fluence(job, fan, stream); });
    check(cudaStreamWaitEvent(stream, tables_ready_.get()), "tables");
    for (std::size_t q = 0; q < tables.size(); ++q) {
        const auto quantity = static_cast<Quantity>(q);
        stage(stage_name(fan.fan, "deposit"), stream,
              [&] { launch_deposit(job, fan, tables[q], quantity, stream); });
        stage(stage_name(fan.fan, "superposition"), stream,
              [&] { launch_superposition(ladder_, fan, quantity, stream); });
    }
}

}  // namespace braggtrace::cuda

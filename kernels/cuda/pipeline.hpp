#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "kernels/cuda/job_memory.hpp"

namespace braggtrace::cuda {

/// Enqueues the stages of a schedule. Its fans run side by side, each on a stream of its own, so that the
/// short kernels of one hide behind the long ones of another.
class Pipeline {
  public:
    /// Copies the base data and the ladder to the current device.
    Pipeline();

    /// Work before `run` and after it goes on this stream.
    cudaStream_t stream() const { return main_.get(); }

    /// Returns before the device is done. If `stages` is not null, the kernels run one at a time instead, and
    /// their times are added to it.
    void run(const PatientView& patient, const ScheduleMemory& memory, const DeviceGrid& grid,
             std::vector<StageTime>* stages);

  private:
    struct Lane {
        Stream core = make_stream();
        /// A halo fan's kernels are small and wait on each other, so they must not also queue behind large
        /// ones.
        Stream halo = make_stream(true);
        Event done = make_event();
    };

    void run_fan(const JobView& job, const DeviceFan& fan, std::span<const DepthTables> tables,
                 cudaStream_t stream);
    template <class Launch>
    void stage(std::string_view name, cudaStream_t stream, Launch launch);

    Stream main_ = make_stream();
    Event inputs_ready_ = make_event();
    Event tables_ready_ = make_event();
    std::array<Lane, FanGroup::capacity> lanes_;
    DeviceMemory constants_;
    WaterView water_{};
    const Ladder* ladder_ = nullptr;

    /// BRAGGTRACE_SYNC waits after each launch, so that a fault is reported by the stage that caused it.
    bool synchronous_;
    std::vector<StageTime>* stages_ = nullptr;
    Event stage_start_ = make_event(cudaEventDefault);
    Event stage_end_ = make_event(cudaEventDefault);
};

}  // namespace braggtrace::cuda

#include <chrono>

#include "core/errors.hpp"
#include "kernels/cuda/ct_copy.hpp"
#include "kernels/cuda/pipeline.hpp"
#include "kernels/cuda/survey.hpp"
#include "kernels/stage_times.hpp"

namespace braggtrace {
namespace cuda {
namespace {

/// The parts of device memory that outlast a scenario: the CT, then up to three results on the dose grid.
struct ResidentMemory {
    std::int16_t* codes;
    std::array<float*, 3> results{};
    std::size_t bytes;

    /// Without a block, this only measures.
    ResidentMemory(const DoseJob& job, int result_count, Carver carver = Carver())
        : codes(carver.take<std::int16_t>(job.patient->codes.values.size())) {
        for (int i = 0; i < result_count; ++i) results.at(i) = carver.take<float>(job.grid.voxel_count());
        bytes = carver.used();
    }
};

/// Moves jobs to the card and results back.
class CudaEngine final : public Engine {
  public:
    explicit CudaEngine(GpuInfo card) : card_(std::move(card)) {}

    std::string backend() const override { return "cuda"; }
    std::string device() const override { return card_.name; }

    void calculate(const DoseJob& job, std::span<float> dose, std::span<float> let) override {
        const int quantities = let.empty() ? 1 : 2;
        const Schedule schedule(job);
        const ResidentMemory memory = reserve(job, schedule, quantities, quantities);
        const Volume<std::int16_t>& codes = job.patient->codes;
        ct_box_ =
            copy_ct_to_device(codes, sampled_box(schedule, codes.grid), memory.codes, pipeline_.stream());
        enqueue(job, schedule, memory, quantities, nullptr);
        download(memory.results[0], dose);
        download(memory.results[1], let);
        finish();
    }

    void calculate_envelope(const DoseJob& job, std::span<const Scenario> scenarios, std::span<float> lowest,
                            std::span<float> highest, const ScenarioVisitor& visit) override {
        const Volume<std::int16_t>& codes = job.patient->codes;
        Buffer<float> dose(visit ? lowest.size() : 0);
        for (int index = 0; index < std::ssize(scenarios); ++index) {
            const Schedule schedule(job, scenarios[index]);
            const ResidentMemory memory = reserve(job, schedule, 1, 3);
            const auto [of_scenario, low, high] = memory.results;
            if (index == 0)
                ct_box_ = copy_ct_to_device(codes, whole_box(codes.grid), memory.codes, pipeline_.stream());
            enqueue(job, schedule, memory, 1, nullptr);
            launch_envelope(of_scenario, lowest.size(), index == 0, low, high, pipeline_.stream());
            check(cudaGetLastError(), "envelope");
            if (index + 1 == std::ssize(scenarios)) {
                download(low, lowest);
                download(high, highest);
            }
            if (!visit) continue;
            download(of_scenario, dose);
            finish();
            visit(index, dose);
        }
        finish();
    }

    std::shared_ptr<void> pin(std::span<const std::byte> memory) override {
        if (memory.empty()) return nullptr;
        check(cudaSetDevice(card_.id), "selecting the card");
        void* address = const_cast<std::byte*>(memory.data());  // The runtime only locks the pages.
        check(cudaHostRegister(address, memory.size(), cudaHostRegisterPortable), "pinning host memory");
        return {address, Releaser<cudaHostUnregister>()};
    }

    void repeat_resident(const DoseJob& job, bool with_let, std::vector<StageTime>* stages) override {
        const int quantities = with_let ? 2 : 1;
        const auto start = std::chrono::steady_clock::now();
        const Schedule schedule(job);
        if (stages != nullptr)
            add_stage_time(
                *stages, "plan",
                std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
        enqueue(job, schedule, reserve(job, schedule, quantities, quantities), quantities, stages);
        finish();
    }

  private:
    /// A lack of memory shows here, before any work is done. The resident part keeps its contents for as long
    /// as the job stays the same.
    ResidentMemory reserve(const DoseJob& job, const Schedule& schedule, int quantities, int results) {
        check(cudaSetDevice(card_.id), "selecting the card");
        reserve_or_explain({{&resident_, ResidentMemory(job, results).bytes},
                            {&scratch_, ScheduleMemory(*job.patient, schedule, quantities).bytes}});
        return {job, results, Carver(resident_.data())};
    }

    void enqueue(const DoseJob& job, const Schedule& schedule, const ResidentMemory& resident, int quantities,
                 std::vector<StageTime>* stages) {
        const ScheduleMemory memory(*job.patient, schedule, quantities, Carver(scratch_.data()));

        check(cudaEventSynchronize(staging_free_.get()), "waiting for the previous scenario");
        staging_.reserve(memory.input_bytes);
        Carver staging(staging_.data());
        PackedInputs(*job.patient, schedule, staging).fill(*job.patient, schedule);
        check(cudaMemcpyAsync(memory.inputs.materials, staging_.data(), memory.input_bytes,
                              cudaMemcpyHostToDevice, pipeline_.stream()),
              "copying the spots");
        check(cudaEventRecord(staging_free_.get(), pipeline_.stream()), "copying the spots");

        PatientView patient = view_of(*job.patient, ct_box_, resident.codes);
        patient.table.materials = memory.inputs.materials;
        const Eigen::Vector3i& size = job.grid.size;
        const DeviceGrid grid{{size.x(), size.y(), size.z()},
                              resident.results[0],
                              quantities == 2 ? resident.results[1] : nullptr};
        pipeline_.run(patient, memory, grid, stages);
    }

    void download(const float* result, std::span<float> to) {
        if (to.empty()) return;
        check(cudaMemcpyAsync(to.data(), result, to.size_bytes(), cudaMemcpyDeviceToHost, pipeline_.stream()),
              "copying the result");
    }

    void finish() {
        check(cudaStreamSynchronize(pipeline_.stream()),
              "the calculation; set BRAGGTRACE_SYNC=1 to learn the stage");
    }

    GpuInfo card_;
    Pipeline pipeline_;
    DeviceMemory resident_;
    Eigen::AlignedBox3i ct_box_;  ///< what `resident_` holds of the CT
    DeviceMemory scratch_;
    PinnedMemory staging_;
    Event staging_free_ = make_event();
};

}  // namespace
}  // namespace cuda

std::unique_ptr<Engine> make_cuda_engine(int gpu_id) {
    GpuInfo card = cuda::select_gpu(gpu_id);
    if (!card.problem.empty())
        throw SystemError("GPU {} ({}) cannot be used: {}", card.id, card.name, card.problem);
    return std::make_unique<cuda::CudaEngine>(std::move(card));
}

}  // namespace braggtrace

#include "app/engine_choice.hpp"

#include "core/errors.hpp"
#include "io/dicom_setup.hpp"

namespace braggtrace {

EngineChoice::EngineChoice(const EngineOptions& options) : options_(options) {
    if (options.backend != Backend::cuda) return;
    set_up_dcmtk();
    starting_ = std::async(std::launch::async, make_cuda_engine, options.gpu_id);
}

std::unique_ptr<Engine> EngineChoice::take(const DoseJob& job, double repeats) {
    if (options_.backend == Backend::cuda) return starting_.get();
    // What starting and ending a CUDA context costs. A shorter job does not even load the driver.
    constexpr double cuda_context_seconds = 0.45;
    if (options_.backend == Backend::cpu || repeats * estimate_cpu_seconds(job) < cuda_context_seconds) {
        return make_cpu_engine();
    }
    try {
        return make_cuda_engine(options_.gpu_id);
    } catch (const SystemError&) {
        return make_cpu_engine();
    }
}

}  // namespace braggtrace

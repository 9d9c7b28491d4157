// Takes the place of the CUDA back end in a build without it.

#include "core/errors.hpp"
#include "kernels/engine.hpp"

namespace braggtrace {

GpuSurvey survey_gpus() {
    return {{},
            "no CUDA",
            "this build has no CUDA back end; install the CUDA Toolkit, put nvcc on PATH and build again"};
}

std::unique_ptr<Engine> make_cuda_engine(int /*gpu_id*/) {
    throw SystemError("{}", survey_gpus().problem);
}

}  // namespace braggtrace

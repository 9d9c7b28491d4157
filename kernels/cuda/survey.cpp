#include "kernels/cuda/survey.hpp"

#include "core/errors.hpp"
#include "kernels/cuda/launches.hpp"
#include "kernels/cuda/runtime.hpp"

namespace braggtrace {
namespace {

std::string toolkit_version() {
    return fmt::format("CUDA {}.{}", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
}

int count_gpus() {
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaErrorInsufficientDriver)
        throw SystemError(
            "there is no NVIDIA driver, or it is too old for {}; install a current one, or use --backend cpu",
            toolkit_version());
    if (status == cudaErrorNoDevice)
        throw SystemError(
            "the NVIDIA driver finds no card; check CUDA_VISIBLE_DEVICES, or use --backend cpu");
    cuda::check(status, "looking for cards");
    return count;
}

}  // namespace

GpuInfo cuda::select_gpu(int id) {
    const int count = count_gpus();
    if (id < 0 || id >= count)
        throw SystemError("there is no GPU {}: the cards are numbered 0 to {}; see `braggtrace inspect gpu`",
                          id, count - 1);
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, id), "reading the card's properties");
    GpuInfo card{id,
                 properties.name,
                 fmt::format("{}.{}", properties.major, properties.minor),
                 properties.totalGlobalMem,
                 {}};

    cudaError_t status = cudaSetDevice(id);
    if (status == cudaSuccess) status = probe_kernel_image();
    static_cast<void>(cudaGetLastError());
    if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction ||
        status == cudaErrorUnsupportedPtxVersion) {
        card.problem = fmt::format(
            "this build has no code for compute capability {}; build again with a CUDA Toolkit that supports "
            "it, "
            "and -DCMAKE_CUDA_ARCHITECTURES={}{}",
            card.compute_capability, properties.major, properties.minor);
    } else if (status != cudaSuccess) {
        card.problem =
            fmt::format("{}; see with nvidia-smi what else is using it", cudaGetErrorString(status));
    }
    return card;
}

GpuSurvey survey_gpus() {
    GpuSurvey survey;
    survey.build = fmt::format("{}, architectures: {}", toolkit_version(), BRAGGTRACE_CUDA_ARCHITECTURES);
    try {
        for (int id = 0, count = count_gpus(); id < count; ++id) survey.cards.push_back(cuda::select_gpu(id));
    } catch (const SystemError& error) {
        survey.problem = error.what();
    }
    return survey;
}

}  // namespace braggtrace

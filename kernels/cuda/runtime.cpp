#include "kernels/cuda/runtime.hpp"

#include "core/errors.hpp"

namespace braggtrace::cuda {

void check(cudaError_t status, std::string_view doing) {
    if (status == cudaSuccess) return;
    static_cast<void>(cudaGetLastError());  // Or the next launch would be blamed for it.
    throw SystemError("the GPU failed at \"{}\": {} ({})", doing, cudaGetErrorString(status),
                      cudaGetErrorName(status));
}

Stream make_stream(bool is_urgent) {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, is_urgent ? -1 : 0),
          "creating a stream");
    return Stream(stream);
}

Event make_event(unsigned flags) {
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, flags), "creating an event");
    return Event(event);
}

void reserve_or_explain(DeviceMemory& memory, std::size_t bytes) {
    if (bytes <= memory.size()) return;
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "asking for free memory");
    if (bytes > free + memory.size())
        throw SystemError(
            "this job needs {} MiB on the GPU, but {} of its {} MiB are free; free some, choose a coarser "
            "--grid or another --gpu-id, or use --backend cpu",
            bytes >> 20, (free + memory.size()) >> 20, total >> 20);
    memory.reserve(bytes);
}

}  // namespace braggtrace::cuda

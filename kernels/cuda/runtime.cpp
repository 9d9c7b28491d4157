#include "kernels/cuda/runtime.hpp"

#include <algorithm>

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

void reserve_or_explain(std::initializer_list<MemoryNeed> needs) {
    std::size_t held = 0;
    std::size_t needed = 0;
    for (const auto& [block, bytes] : needs) {
        held += block->size();
        needed += std::max(block->size(), bytes);
    }
    if (needed == held) return;
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "asking for free memory");
    if (needed > free + held)
        throw SystemError(
            "this job needs {} MiB on the GPU, but {} of its {} MiB are free; free some, choose a coarser "
            "--grid or another --gpu-id, or use --backend cpu",
            needed >> 20, (free + held) >> 20, total >> 20);
    for (const auto& [block, bytes] : needs) block->reserve(bytes);
}

}  // namespace braggtrace::cuda

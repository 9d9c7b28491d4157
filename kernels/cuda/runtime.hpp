#pragma once

// Owners of the CUDA runtime's resources.

#include <cuda_runtime_api.h>

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <string_view>

namespace braggtrace::cuda {

/// Throws SystemError, naming what was being done.
void check(cudaError_t status, std::string_view doing);

/// Destructors cannot report, and a device that has failed says so again at the next checked call.
template <auto release>
struct Releaser {
    void operator()(auto* handle) const { static_cast<void>(release(handle)); }
};

using Stream = std::unique_ptr<CUstream_st, Releaser<cudaStreamDestroy>>;
using Event = std::unique_ptr<CUevent_st, Releaser<cudaEventDestroy>>;

/// The blocks of an urgent stream's kernels are started before those that are waiting on others.
Stream make_stream(bool is_urgent = false);
Event make_event(unsigned flags = cudaEventDisableTiming);

/// A block of memory that only grows. Growing loses its contents, and waits for the device.
template <auto release>
class GrowingMemory {
  public:
    std::byte* data() const { return static_cast<std::byte*>(memory_.get()); }
    std::size_t size() const { return size_; }

    void reserve(std::size_t bytes) {
        if (bytes <= size_) return;
        check(cudaDeviceSynchronize(), "finishing before memory is replaced");
        memory_.reset();
        size_ = 0;
        void* memory = nullptr;
        check(release == cudaFree ? cudaMalloc(&memory, bytes) : cudaMallocHost(&memory, bytes),
              "allocating memory");
        memory_.reset(memory);
        size_ = bytes;
    }

  private:
    std::unique_ptr<void, Releaser<release>> memory_;
    std::size_t size_ = 0;
};

using DeviceMemory = GrowingMemory<cudaFree>;
using PinnedMemory = GrowingMemory<cudaFreeHost>;

/// Hands out the consecutive parts of a block. With no block, it only measures.
class Carver {
  public:
    explicit Carver(std::byte* block = nullptr) : block_(block) {}

    template <class T>
    T* take(std::size_t count) {
        constexpr std::size_t alignment = 256;
        const std::size_t offset = used_;
        used_ += (count * sizeof(T) + alignment - 1) / alignment * alignment;
        return block_ == nullptr ? nullptr : reinterpret_cast<T*>(block_ + offset);
    }
    std::size_t used() const { return used_; }

  private:
    std::byte* block_;
    std::size_t used_ = 0;
};

struct MemoryNeed {
    DeviceMemory* block;
    std::size_t bytes;
};

/// Grows all of the blocks, or throws SystemError with the need against what is free.
void reserve_or_explain(std::initializer_list<MemoryNeed> needs);

}  // namespace braggtrace::cuda

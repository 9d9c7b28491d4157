#pragma once

#include <cstddef>
#include <new>
#include <vector>

namespace braggtrace {

/// Aligned for vector instructions; large blocks ask for huge pages, which fault in several times faster.
void* allocate_buffer(std::size_t bytes);
void free_buffer(void* memory, std::size_t bytes) noexcept;

/// From now on, large blocks that are freed serve later requests of about their size. That spares a process
/// of many jobs the page faults, which cost more than filling the blocks.
void recycle_buffers();

template <class T>
struct BufferAllocator {
    using value_type = T;

    BufferAllocator() = default;
    template <class U>
    explicit BufferAllocator(const BufferAllocator<U>& /*other*/) {}

    T* allocate(std::size_t count) { return static_cast<T*>(allocate_buffer(count * sizeof(T))); }
    void deallocate(T* memory, std::size_t count) noexcept { free_buffer(memory, count * sizeof(T)); }
    template <class U>
    void construct(U* place) {
        ::new (static_cast<void*>(place)) U;
    }
    bool operator==(const BufferAllocator&) const = default;
};

/// A vector for bulk numbers. `Buffer<T>(n)` and `resize(n)` leave the new elements uninitialised, so that
/// the threads that fill them are the first to touch them; `Buffer<T>(n, value)` fills.
template <class T>
using Buffer = std::vector<T, BufferAllocator<T>>;

}  // namespace braggtrace

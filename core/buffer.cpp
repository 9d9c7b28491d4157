#include "core/buffer.hpp"

#include <sys/mman.h>

#include <cstdlib>

namespace braggtrace {

void* allocate_buffer(std::size_t bytes) {
    constexpr std::size_t cache_line = 64;
    constexpr std::size_t huge_page = std::size_t{2} << 20;
    const std::size_t alignment = bytes >= huge_page ? huge_page : cache_line;
    const std::size_t padded = (bytes + alignment - 1) / alignment * alignment;
    void* memory = std::aligned_alloc(alignment, padded);
    if (memory == nullptr) throw std::bad_alloc();
    if (alignment == huge_page) madvise(memory, padded, MADV_HUGEPAGE);
    return memory;
}

void free_buffer(void* memory) noexcept {
    std::free(memory);
}

}  // namespace braggtrace

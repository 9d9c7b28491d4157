#include "core/buffer.hpp"

#include <malloc.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>

namespace braggtrace {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;

/// Freed blocks, the oldest first.
class SpareBlocks {
  public:
    SpareBlocks() { blocks_.reserve(capacity); }

    /// Null if none fits. It then frees as much as the caller will allocate, so that blocks of the wrong size
    /// do not pile up.
    void* take(std::size_t bytes) {
        const std::scoped_lock turn(in_use_);
        const auto fitting = std::ranges::find_if(blocks_, [=](void* block) {
            const std::size_t size = malloc_usable_size(block);
            return size >= bytes && size <= bytes + bytes / 4;
        });
        if (fitting != blocks_.end()) {
            void* block = *fitting;
            blocks_.erase(fitting);
            return block;
        }
        for (std::size_t freed = 0; freed < bytes && !blocks_.empty();) freed += free_oldest();
        return nullptr;
    }

    void keep(void* block) {
        const std::scoped_lock turn(in_use_);
        if (blocks_.size() == capacity) free_oldest();
        blocks_.push_back(block);
    }

  private:
    static constexpr std::size_t capacity = 256;

    std::size_t free_oldest() {
        const std::size_t size = malloc_usable_size(blocks_.front());
        std::free(blocks_.front());
        blocks_.erase(blocks_.begin());
        return size;
    }

    std::mutex in_use_;
    std::vector<void*> blocks_;
};

/// Never destroyed, since static buffers may be freed after it would be.
std::atomic<SpareBlocks*> spare_blocks = nullptr;

}  // namespace

void recycle_buffers() {
    if (spare_blocks == nullptr) spare_blocks = new SpareBlocks;
}

void* allocate_buffer(std::size_t bytes) {
    constexpr std::size_t cache_line = 64;
    const std::size_t alignment = bytes >= huge_page ? huge_page : cache_line;
    const std::size_t padded = (bytes + alignment - 1) / alignment * alignment;
    if (SpareBlocks* spare = spare_blocks; spare != nullptr && alignment == huge_page) {
        if (void* block = spare->take(padded)) return block;
    }
    void* memory = std::aligned_alloc(alignment, padded);
    if (memory == nullptr) throw std::bad_alloc();
    if (alignment == huge_page) madvise(memory, padded, MADV_HUGEPAGE);
    return memory;
}

void free_buffer(void* memory, std::size_t bytes) noexcept {
    if (SpareBlocks* spare = spare_blocks; spare != nullptr && bytes >= huge_page) {
        spare->keep(memory);
    } else {
        std::free(memory);
    }
}

}  // namespace braggtrace

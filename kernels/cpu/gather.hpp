#pragma once

#include <cstring>

#include "core/physics/numerics.hpp"

namespace braggtrace::cpu {

/// Loads `table[index]` and its successor for each index. The stages do their arithmetic in vectors before
/// and after this plain loop, which takes half as many loads as gather instructions would.
inline void gather_pairs(const float* table, const int* indices, int count, FloatPair* pairs) {
#pragma GCC unroll 8
    for (int i = 0; i < count; ++i) std::memcpy(pairs + i, table + indices[i], sizeof(FloatPair));
}

}  // namespace braggtrace::cpu

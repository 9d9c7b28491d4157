#pragma once

#include "kernels/engine.hpp"

namespace braggtrace::cuda {

/// Makes a card the calling thread's, and describes it. Throws SystemError if there is no such card.
GpuInfo select_gpu(int id);

}  // namespace braggtrace::cuda

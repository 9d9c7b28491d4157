#pragma once

#include <functional>

namespace braggtrace {

/// Runs `task(0)` to `task(count - 1)` on the shared thread pool, and rethrows an exception of any of them.
/// Calls may nest, and may come from several threads. Each index is scheduled alone, so make it worth a few
/// microseconds.
void parallel_for(int count, const std::function<void(int)>& task);

/// Caps the pool for the rest of the process. By default it has one thread for each core that may be used.
void limit_threads(int threads);
int thread_count();

}  // namespace braggtrace

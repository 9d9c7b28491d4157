#include "core/parallel.hpp"

#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <optional>

namespace braggtrace {

void parallel_for(int count, const std::function<void(int)>& task) {
    // Isolated, so that a thread that waits here never starts an outer loop's task on top of this one.
    tbb::this_task_arena::isolate([&] { tbb::parallel_for(0, count, task, tbb::simple_partitioner()); });
}

void limit_threads(int threads) {
    static std::optional<tbb::global_control> limit;
    limit.emplace(tbb::global_control::max_allowed_parallelism, threads);
}

int thread_count() {
    return static_cast<int>(tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism));
}

}  // namespace braggtrace

#include "kernels/cuda/launches.hpp"

namespace braggtrace::cuda {
namespace {

constexpr int tabulate_threads = 64;
static_assert(depth_bins % tabulate_threads == 0);

__global__ void kernelTabulate(WaterView water, const DepthDoseRecipe* recipes, Quantity quantity,
                               DepthTables tables) {
    const int layer = blockIdx.x;
    const int bin = blockIdx.y * tabulate_threads + threadIdx.x;
    tables.store(layer, bin, depth_dose(recipes[layer], water, bin, quantity));
}

}  // namespace

void launch_tabulate(const WaterView& water, const DepthDoseRecipe* recipes, int layers, Quantity quantity,
                     const DepthTables& tables, cudaStream_t stream) {
    kernelTabulate<<<dim3(layers, depth_bins / tabulate_threads), tabulate_threads, 0, stream>>>(
        water, recipes, quantity, tables);
}

}  // namespace braggtrace::cuda

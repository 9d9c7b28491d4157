#include "kernels/cuda/launches.hpp"
#include "kernels/stages/envelope.hpp"

namespace braggtrace::cuda {
namespace {

constexpr int envelope_threads = 256;

__global__ void kernelEnvelope(const float* dose, std::size_t voxels, bool is_first, float* lowest,
                               float* highest) {
    const std::size_t voxel = static_cast<std::size_t>(blockIdx.x) * envelope_threads + threadIdx.x;
    if (voxel < voxels) widen_envelope(dose[voxel], is_first, lowest[voxel], highest[voxel]);
}

}  // namespace

void launch_envelope(const float* dose, std::size_t voxels, bool is_first, float* lowest, float* highest,
                     cudaStream_t stream) {
    kernelEnvelope<<<blocks_for(voxels, envelope_threads), envelope_threads, 0, stream>>>(
        dose, voxels, is_first, lowest, highest);
}

}  // namespace braggtrace::cuda

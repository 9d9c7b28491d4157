#include "kernels/cuda/launches.hpp"
#include "kernels/stages/trace.hpp"

namespace braggtrace::cuda {
namespace {

// A warp samples a patch of columns and planes, so that it reads few lines of the CT from any direction.
constexpr int patch_columns = 8;
constexpr int patch_rows = 4;

/// One thread for each step of each ray. The step's material waits in the cell at its end for kernelTrace.
__global__ void kernelSample(const __grid_constant__ PatientView patient,
                             const __grid_constant__ DeviceFan on) {
    const Fan& fan = on.fan;
    const int column = blockIdx.x * patch_columns + threadIdx.x;
    const int plane = blockIdx.z * planes_per_interval + threadIdx.y;
    const int row = blockIdx.y * patch_rows + threadIdx.z;
    if (column >= fan.geometry.width || row >= fan.geometry.height) return;
    Material step{};
    for (int sample = 0; sample < fan.samples_per_step; ++sample)
        step = add_sample(fan, step, patient.sample(sample_place(fan, column, row, plane, sample)));
    const std::size_t cell = fan.cell(row * fan.geometry.width + column, plane + 1);
    on.trace.depth[cell] = step.stopping_power;
    on.trace.lever[cell] = step.scattering_power;
}

constexpr int trace_threads = 64;

/// One thread for each ray, which loads the next interval's steps while it adds up this one's.
__global__ void kernelTrace(const __grid_constant__ DeviceFan on) {
    const Fan& fan = on.fan;
    const int ray = blockIdx.x * trace_threads + threadIdx.x;
    for (int i = ray; i < max_quantities * fan.geometry.planes(); i += gridDim.x * trace_threads)
        on.widest[i] = -1;
    if (ray == 0) *on.last_plane = -1;
    if (ray >= fan.geometry.rays()) return;

    Material ahead[planes_per_interval];
    const auto load = [&](int first_plane) {
        for (int i = 0; i < planes_per_interval; ++i) {
            const std::size_t cell = fan.cell(ray, first_plane + i + 1);
            ahead[i] = {on.trace.depth[cell], on.trace.lever[cell]};
        }
    };
    load(0);
    RayTracer tracer(fan, ray % fan.geometry.width, ray / fan.geometry.width);
    tracer.store(fan, on.trace, ray, 0);
    for (int interval = 0; interval < fan.geometry.intervals; ++interval) {
        Material steps[planes_per_interval];
        for (int i = 0; i < planes_per_interval; ++i) steps[i] = ahead[i];
        if (interval + 1 < fan.geometry.intervals) load((interval + 1) * planes_per_interval);
        for (int i = 0; i < planes_per_interval; ++i) {
            tracer.advance(steps[i]);
            tracer.store(fan, on.trace, ray, interval * planes_per_interval + i + 1);
        }
    }
}

}  // namespace

void launch_sample(const JobView& job, const DeviceFan& fan, cudaStream_t stream) {
    const FanGeometry& geometry = fan.fan.geometry;
    const dim3 blocks(blocks_for(geometry.width, patch_columns), blocks_for(geometry.height, patch_rows),
                      geometry.intervals);
    kernelSample<<<blocks, dim3(patch_columns, planes_per_interval, patch_rows), 0, stream>>>(job.patient,
                                                                                              fan);
}

void launch_trace(const DeviceFan& fan, cudaStream_t stream) {
    kernelTrace<<<blocks_for(fan.fan.geometry.rays(), trace_threads), trace_threads, 0, stream>>>(fan);
}

cudaError_t probe_kernel_image() {
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, kernelTrace);
}

}  // namespace braggtrace::cuda

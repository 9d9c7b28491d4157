#include "kernels/cuda/warp.cuh"
#include "kernels/stages/deposit.hpp"

namespace braggtrace::cuda {
namespace {

constexpr int deposit_threads = 128;
static_assert(deposit_threads % warp_size == 0);

/// The fluence of a ray's sources on the two nodes of an interval.
struct IntervalFluence {
    struct Pair {
        float2 upstream;
        float2 downstream;

        __device__ float fluence(int plane) const {
            return mix(upstream.x, downstream.x, node_fraction(plane));
        }
        __device__ float detour(int plane) const {
            return mix(upstream.y, downstream.y, node_fraction(plane));
        }
    };

    const float2* upstream;
    const float2* downstream;
    std::size_t stride;

    __device__ IntervalFluence(const DeviceFan& on, int ray, int interval)
        : upstream(on.fluence + static_cast<std::size_t>(interval) * on.fan.sources * on.fan.geometry.rays() +
                   ray),
          downstream(upstream + static_cast<std::size_t>(on.fan.sources) * on.fan.geometry.rays()),
          stride(on.fan.geometry.rays()) {}

    __device__ Pair operator[](int source) const {
        return {__ldg(upstream + source * stride), __ldg(downstream + source * stride)};
    }
};

/// The sources that still give dose at a depth; they come first.
__device__ int count_alive(const Source* sources, int count, float depth) {
    int alive = 0;
    for (int stride = 1 << (31 - __clz(count)); stride > 0; stride /= 2)
        if (alive + stride <= count && sources[alive + stride - 1].reach > depth) alive += stride;
    return alive;
}

/// A maximum does not depend on the order of the atomics, and floats from 0 up are ordered like their bits.
__device__ void report_widest(int* widest, float variance) {
    const float in_warp = warp_max(variance);
    if (threadIdx.x % warp_size == 0 && in_warp >= 0) atomicMax(widest, __float_as_int(fabsf(in_warp)));
}

/// One thread for each ray and interval, with the interval's planes in registers.
__global__ void __launch_bounds__(deposit_threads)
    kernelDepositCore(const __grid_constant__ JobView job, const __grid_constant__ DeviceFan on,
                      const float* __restrict__ tables, int* widest) {
    const Fan& fan = on.fan;
    const int interval = blockIdx.y;
    const int first_plane = interval * planes_per_interval;
    // Spare threads repeat the last ray, so that warps stay whole.
    const int thread = blockIdx.x * deposit_threads + threadIdx.x;
    const int ray = min(thread, fan.geometry.rays() - 1);

    float depths[planes_per_interval];
    float lever_depths[planes_per_interval];
    for (int i = 0; i < planes_per_interval; ++i) {
        depths[i] = on.trace.depth[fan.cell(ray, first_plane + i)];
        lever_depths[i] = on.trace.lever_depth[fan.cell(ray, first_plane + i)];
    }

    const Source* sources = job.sources + fan.first_source;
    const int alive = count_alive(sources, fan.sources, depths[0]);
    const IntervalFluence fluences(on, ray, interval);
    CoreSums sums[planes_per_interval] = {};
    auto ahead = alive > 0 ? fluences[0] : IntervalFluence::Pair{};
    for (int index = 0; index < alive; ++index) {
        const auto nodes = ahead;
        if (index + 1 < alive) ahead = fluences[index + 1];
        if (nodes.upstream.x + nodes.downstream.x == 0) continue;
        const Source& source = sources[index];
        const float* table = tables + source.layer * depth_bins;
        const float* spreads = on.spreads + index * fan.geometry.nodes() + interval;
        for (int i = 0; i < planes_per_interval; ++i) {
            const Bracket bin = CoreSums::bin(source, depths[i], nodes.detour(i));
            const float dose = nodes.fluence(i) * mix(table[bin.lower], table[bin.lower + 1], bin.fraction);
            const CoreSums terms = CoreSums::of(source, depths[i], lever_depths[i], dose,
                                                mix(spreads[0], spreads[1], node_fraction(i)));
            sums[i].dose += terms.dose;
            sums[i].dose_times_scattering += terms.dose_times_scattering;
            sums[i].dose_times_spread += terms.dose_times_spread;
        }
    }

    for (int i = 0; i < planes_per_interval; ++i) {
        const int plane = first_plane + i;
        const std::size_t cell = fan.cell(ray, plane);
        const Deposit deposit = sums[i].deposit(__ldg(on.trace.lever + cell),
                                                fan.geometry.cell_area(fan.geometry.plane_z(plane)));
        if (thread == ray) {
            on.deposits[cell] = deposit.dose;
            on.deposits[fan.cells() + cell] = deposit.variance;
        }
        report_widest(widest + plane, deposit.dose > 0 ? deposit.variance : -1);
    }
}

/// One thread for each ray and plane.
__global__ void __launch_bounds__(deposit_threads)
    kernelDepositHalo(const __grid_constant__ JobView job, const __grid_constant__ DeviceFan on,
                      DepthTables tables, int* widest) {
    const Fan& fan = on.fan;
    const int plane = blockIdx.y;
    const int ray = blockIdx.x * deposit_threads + threadIdx.x;
    float variance = -1;
    if (ray < fan.geometry.rays()) {
        const std::size_t cell = fan.cell(ray, plane);
        const float depth = on.trace.depth[cell];
        const float z = fan.geometry.plane_z(plane);
        const Source* sources = job.sources + fan.first_source;
        const int alive = count_alive(sources, fan.sources, depth);
        const IntervalFluence fluences(on, ray, plane / planes_per_interval);
        HaloSums sums;
        auto ahead = alive > 0 ? fluences[0] : IntervalFluence::Pair{};
        for (int index = 0; index < alive; ++index) {
            const float fluence = ahead.fluence(plane % planes_per_interval);
            if (index + 1 < alive) ahead = fluences[index + 1];
            const Source& source = sources[index];
            if (fluence > 0) sums.add(HaloTerm::of(source, depth, z, fluence), tables, source.brings_core);
        }
        variance = sums.put_on_rungs(halo_stretch_at(fan, on.trace, ray, plane), fan.geometry.cell_area(z),
                                     on.deposits + cell, fan.cells());
    }
    report_widest(widest + plane, variance);
}

}  // namespace

void launch_deposit(const JobView& job, const DeviceFan& fan, const DepthTables& tables, Quantity quantity,
                    cudaStream_t stream) {
    const FanGeometry& geometry = fan.fan.geometry;
    const unsigned across = blocks_for(geometry.rays(), deposit_threads);
    int* widest = fan.widest + static_cast<int>(quantity) * geometry.planes();
    if (fan.fan.kind == FanKind::core) {
        kernelDepositCore<<<dim3(across, geometry.intervals), deposit_threads, 0, stream>>>(
            job, fan, tables.core, widest);
    } else {
        kernelDepositHalo<<<dim3(across, geometry.planes()), deposit_threads, 0, stream>>>(job, fan, tables,
                                                                                           widest);
    }
}

}  // namespace braggtrace::cuda

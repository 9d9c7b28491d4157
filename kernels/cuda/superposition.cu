// Stage 5: each plane's dose is the sum, over the ladder, of each rung convolved with its Gaussian.

#include "kernels/cuda/launches.hpp"
#include "kernels/stages/deposit.hpp"

namespace braggtrace::cuda {
namespace {

/// Every size in kernelSuperposition follows from these.
struct Tile {
    static constexpr int width = warp_size;
    static constexpr int warps = 8;
    static constexpr int rows_per_thread = 4;
    static constexpr int height = warps * rows_per_thread;
    static constexpr int threads = warps * warp_size;
    static constexpr int apron = widest_radius;

    /// A ray of each of the rows that a warp filters together.
    struct alignas(16) Rays {
        float doses[rows_per_thread];
    };

    /// Each warp's rows of inputs.
    Rays staged[warps][width + 2 * apron];
    /// The rows that the tile depends on, filtered along x.
    float filtered[height + 2 * apron][width];
};

static_assert(Tile::width == warp_size, "a lane filters one column, and a warp exchanges a row by itself");
static_assert(Tile::apron >= rung_radius(ladder_rungs - 1), "the apron holds the widest rung");
static_assert(Tile::rows_per_thread - 1 <= Rung::padding, "a thread's rows share one loop over the taps");
static_assert(sizeof(Tile) <= 48 * 1024, "static shared memory");

/// The inputs that reach `count` outputs from `first` on, within a fan `size` rays across.
struct Reach {
    int first;
    int last;

    __device__ Reach(int first_output, int count, int radius, int size)
        : first(max(first_output - radius, 0)), last(min(first_output + count - 1 + radius, size - 1)) {}
};

/// One block gathers one tile of one plane, with the same sums in the same order on every run.
template <FanKind kind>
__global__ void __launch_bounds__(Tile::threads)
    kernelSuperposition(const Ladder* __restrict__ ladder, const __grid_constant__ DeviceFan on,
                        const int* __restrict__ widest, float* __restrict__ doses) {
    __shared__ Tile tile;
    const Fan& fan = on.fan;
    const int lane = threadIdx.x;
    const int warp = threadIdx.y;
    const int plane = blockIdx.z;
    const int left = fan.window.column + blockIdx.x * Tile::width;
    const int top = fan.window.row + blockIdx.y * Tile::height;
    const int first_row = top + warp * Tile::rows_per_thread;
    const float plane_widest = widest[plane] < 0 ? -1 : __int_as_float(widest[plane]);

    if (plane_widest >= 0 && left == fan.window.column && top == fan.window.row && lane == 0 && warp == 0)
        atomicMax(on.last_plane, plane);

    float sums[Tile::rows_per_thread] = {};
    // Every branch around a barrier below is the same for the whole warp or block that it binds.
    for (int index = 0; index < ladder_rungs && ladder->rungs[index].share.below < plane_widest; ++index) {
        const Rung& rung = ladder->rungs[index];
        const int radius = rung.radius;
        const float* taps = rung.taps + Rung::centre;
        const Reach columns(left, Tile::width, radius, fan.geometry.width);
        const Reach rows(top, Tile::height, radius, fan.geometry.height);
        if (columns.first > columns.last || rows.first > rows.last) continue;
        const int first_tap = max(rung.first_tap, columns.first - (left + Tile::width - 1));
        const int last_tap = min(radius, columns.last - left);

        const RungDoses<kind> dose_at(fan, on.deposits, plane, *ladder, index);
        Tile::Rays* staged = tile.staged[warp] + Tile::apron;
        bool has_dose = false;
        for (int row = rows.first + warp * Tile::rows_per_thread; row <= rows.last; row += Tile::height) {
            bool rows_have_dose = false;
#pragma unroll 1
            for (int x = first_tap + lane; x < Tile::width + last_tap; x += warp_size) {
                Tile::Rays rays{};
                if (left + x >= columns.first && left + x <= columns.last) {
                    for (int i = 0; i < Tile::rows_per_thread; ++i) {
                        rays.doses[i] = dose_at(min(row + i, rows.last) * fan.geometry.width + left + x);
                        rows_have_dose |= rays.doses[i] > 0;
                    }
                }
                staged[x] = rays;
            }
            __syncwarp();
            Tile::Rays filtered{};
            if (__any_sync(whole_warp, rows_have_dose)) {
                has_dose = true;
                for (int tap = first_tap; tap <= last_tap; ++tap) {
                    const Tile::Rays rays = staged[lane + tap];
                    for (int i = 0; i < Tile::rows_per_thread; ++i)
                        filtered.doses[i] += taps[tap] * rays.doses[i];
                }
            }
            for (int i = 0; i < Tile::rows_per_thread; ++i)
                if (row + i <= rows.last)
                    tile.filtered[Tile::apron + row + i - top][lane] = filtered.doses[i];
            __syncwarp();  // before the next rows replace these
        }
        if (!__syncthreads_or(has_dose)) continue;

        const Reach mine(first_row, Tile::rows_per_thread, radius, fan.geometry.height);
        for (int row = mine.first; row <= mine.last; ++row) {
            const float value = tile.filtered[Tile::apron + row - top][lane];
            for (int i = 0; i < Tile::rows_per_thread; ++i) sums[i] += taps[row - first_row - i] * value;
        }
        __syncthreads();  // before the next rung replaces this one
    }

    const int x = blockIdx.x * Tile::width + lane;
    for (int i = 0; i < Tile::rows_per_thread; ++i) {
        const int y = first_row - fan.window.row + i;
        if (x < fan.window.width && y < fan.window.height)
            doses[(plane * fan.window.height + y) * fan.window.width + x] = sums[i];
    }
}

}  // namespace

void launch_superposition(const Ladder* ladder, const DeviceFan& fan, Quantity quantity,
                          cudaStream_t stream) {
    const int planes = fan.fan.geometry.planes();
    const dim3 blocks(blocks_for(fan.fan.window.width, Tile::width),
                      blocks_for(fan.fan.window.height, Tile::height), planes);
    const auto kernel = fan.fan.kind == FanKind::core ? kernelSuperposition<FanKind::core>
                                                      : kernelSuperposition<FanKind::halo>;
    const int index = static_cast<int>(quantity);
    kernel<<<blocks, dim3(warp_size, Tile::warps), 0, stream>>>(ladder, fan, fan.widest + index * planes,
                                                                fan.doses[index]);
}

}  // namespace braggtrace::cuda

#include "kernels/cuda/ct_copy.hpp"

#include "kernels/cuda/runtime.hpp"

namespace braggtrace::cuda {

Eigen::AlignedBox3i copy_ct_to_device(const Volume<std::int16_t>& ct, const Eigen::AlignedBox3i& needed,
                                      std::int16_t* on_device, cudaStream_t stream) {
    if (needed.isEmpty()) return needed;
    constexpr std::size_t voxel_bytes = sizeof(std::int16_t);
    // Parts of rows go at the link's rate only in whole cache lines; otherwise whole rows are quicker.
    constexpr int line = 64 / voxel_bytes;
    const int unit = ct.grid.size.x() % line == 0 ? line : ct.grid.size.x();
    Eigen::AlignedBox3i box = needed;
    box.min().x() = needed.min().x() / unit * unit;
    box.max().x() = (needed.max().x() / unit + 1) * unit - 1;

    const std::size_t row_bytes = ct.grid.size.x() * voxel_bytes;
    const std::size_t run = (box.sizes().x() + 1) * voxel_bytes;
    const std::size_t rows = box.sizes().y() + 1;
    const std::size_t slices = box.sizes().z() + 1;
    if (run == row_bytes) {
        check(cudaMemcpy2DAsync(on_device, rows * run, &ct(0, box.min().y(), box.min().z()),
                                ct.grid.size.y() * run, rows * run, slices, cudaMemcpyHostToDevice, stream),
              "copying the CT");
        return box;
    }
    cudaMemcpy3DParms copy{};
    copy.srcPtr = {const_cast<std::int16_t*>(ct.values.data()),  // It is only read.
                   row_bytes, row_bytes, static_cast<std::size_t>(ct.grid.size.y())};
    copy.srcPos = {box.min().x() * voxel_bytes, static_cast<std::size_t>(box.min().y()),
                   static_cast<std::size_t>(box.min().z())};
    copy.dstPtr = {on_device, run, run, rows};
    copy.extent = {run, rows, slices};
    copy.kind = cudaMemcpyHostToDevice;
    check(cudaMemcpy3DAsync(&copy, stream), "copying the CT");
    return box;
}

}  // namespace braggtrace::cuda

#include "kernels/cuda/ct_copy.hpp"

#include "kernels/cuda/runtime.hpp"

namespace braggtrace::cuda {

Eigen::AlignedBox3i sampled_box(const Schedule& schedule, const Grid& ct) {
    Eigen::AlignedBox3f box;
    for (const Fan& fan : schedule.fans) {
        const FanGeometry& geometry = fan.geometry;
        for (const int column : {0, geometry.width - 1}) {
            for (const int row : {0, geometry.height - 1}) {
                for (const int plane : {0, geometry.planes()}) {
                    const Point index =
                        fan.patient_index_from_fan(geometry.position(column, row, geometry.plane_z(plane)));
                    box.extend(Eigen::Vector3f(index.x, index.y, index.z));
                }
            }
        }
    }
    // A sample reads the next voxel too, also where it is clamped to the image; one more allows for rounding.
    const Eigen::Array3f last = ct.size.array().cast<float>() - 1;
    return {Eigen::Vector3i((box.min().array().min(last) - 2).max(0).cast<int>()),
            Eigen::Vector3i((box.max().array().max(0) + 2).min(last).cast<int>())};
}

void copy_box_to_device(const Volume<std::int16_t>& ct, const Eigen::AlignedBox3i& box,
                        std::int16_t* on_device, cudaStream_t stream) {
    if (box.isEmpty()) return;
    constexpr std::size_t voxel_bytes = sizeof(std::int16_t);
    const std::size_t row_bytes = ct.grid.size.x() * voxel_bytes;
    const std::size_t slice_bytes = ct.grid.size.y() * row_bytes;
    const std::size_t rows = box.sizes().y() + 1;
    const std::size_t slices = box.sizes().z() + 1;

    // Parts of rows go at the link's rate only in whole cache lines; otherwise whole rows are quicker.
    constexpr std::size_t line = 64;
    const std::size_t left = box.min().x() * voxel_bytes / line * line;
    const std::size_t run = (box.max().x() * voxel_bytes / line + 1) * line - left;
    if (row_bytes % line != 0 || run == row_bytes) {
        const std::size_t first = ct.grid.offset(0, box.min().y(), box.min().z());
        check(cudaMemcpy2DAsync(on_device + first, slice_bytes, &ct.values[first], slice_bytes,
                                rows * row_bytes, slices, cudaMemcpyHostToDevice, stream),
              "copying the CT");
        return;
    }
    cudaMemcpy3DParms copy{};
    copy.srcPtr = copy.dstPtr = {on_device, row_bytes, row_bytes, static_cast<std::size_t>(ct.grid.size.y())};
    copy.srcPtr.ptr = const_cast<std::int16_t*>(ct.values.data());  // It is only read.
    copy.srcPos = copy.dstPos = {left, static_cast<std::size_t>(box.min().y()),
                                 static_cast<std::size_t>(box.min().z())};
    copy.extent = {run, rows, slices};
    copy.kind = cudaMemcpyHostToDevice;
    check(cudaMemcpy3DAsync(&copy, stream), "copying the CT");
}

}  // namespace braggtrace::cuda

#pragma once

#include <algorithm>

#include "core/parallel.hpp"
#include "core/physics/numerics.hpp"
#include "core/volume.hpp"

namespace braggtrace {

/// Trilinear interpolation at index coordinates, which must lie between the first and the last voxel.
inline float interpolate(const Volume<float>& volume, const Eigen::Array3f& index) {
    const Eigen::Vector3i& size = volume.grid.size;
    const Eigen::Array3i cell = index.cast<int>();
    const Eigen::Array3f share = index - cell.cast<float>();
    const std::size_t x = cell.x() + 1 < size.x() ? 1 : 0;
    const std::size_t y = cell.y() + 1 < size.y() ? volume.grid.offset(0, 1, 0) : 0;
    const std::size_t z = cell.z() + 1 < size.z() ? volume.grid.offset(0, 0, 1) : 0;
    const auto in_plane = [&](const float* p) {
        return mix(mix(p[0], p[x], share.x()), mix(p[y], p[y + x], share.x()), share.y());
    };
    const float* first = &volume(cell.x(), cell.y(), cell.z());
    return mix(in_plane(first), in_plane(first + z), share.z());
}

/// Whether index coordinates lie within the voxels' outer faces. NaN does not.
inline bool covers(const Grid& grid, const Eigen::Array3f& index) {
    return (index >= -0.5f).all() && (index <= grid.size.array().cast<float>() - 0.5f).all();
}

/// The value at any index coordinates: the edge voxels' reach to their outer faces, and `outside` beyond.
inline float sample(const Volume<float>& volume, const Eigen::Array3f& index, float outside = 0) {
    if (!covers(volume.grid, index)) return outside;
    return interpolate(volume, index.max(0.0f).min(volume.grid.size.array().cast<float>() - 1));
}

/// The value at a point in patient coordinates. For many points, transform them once and use `sample`.
float sample_at(const Volume<float>& volume, const Eigen::Vector3d& point, float outside = 0);

Volume<float> resample(const Volume<float>& volume, const Grid& grid, float outside = 0);

float maximum(const Volume<float>& volume);

void scale(Volume<float>& volume, double factor);

/// The centre of the voxel that is stored at `offset`, in patient coordinates.
Eigen::Vector3d voxel_centre(const Grid& grid, std::size_t offset);

/// Calls `visit(slice, offset, index)` for each voxel above `threshold`, with its index coordinates on
/// another grid. Slices run in parallel.
template <class Visit>
void for_each_voxel_above(const Volume<float>& volume, float threshold, const Grid& other,
                          const Visit& visit) {
    const Grid& grid = volume.grid;
    const Eigen::Affine3d other_from_index = other.index_from_patient() * grid.patient_from_index();
    const Eigen::Array3f step = other_from_index.linear().col(0).cast<float>();
    parallel_for(grid.size.z(), [&](int k) {
        for (int j = 0; j < grid.size.y(); ++j) {
            const Eigen::Array3f start = (other_from_index * Eigen::Vector3d(0, j, k)).cast<float>();
            const std::size_t row = grid.offset(0, j, k);
            for (int i = 0; i < grid.size.x(); ++i) {
                if (volume.values[row + i] > threshold)
                    visit(k, row + i, start + static_cast<float>(i) * step);
            }
        }
    });
}

}  // namespace braggtrace

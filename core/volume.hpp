#pragma once

#include <Eigen/Geometry>
#include <cstddef>

#include "core/buffer.hpp"

namespace braggtrace {

/// A regular lattice of voxel centres in DICOM patient coordinates, mm. Index 0 runs fastest in memory.
struct Grid {
    Eigen::Vector3i size = Eigen::Vector3i::Zero();
    /// Centre of the first voxel.
    Eigen::Vector3d origin = Eigen::Vector3d::Zero();
    /// Column i leads from a voxel to its neighbour along index i. A tilted CT's are not orthogonal.
    Eigen::Matrix3d steps = Eigen::Matrix3d::Identity();

    std::size_t voxel_count() const { return size.cast<std::size_t>().prod(); }
    std::size_t offset(int i, int j, int k) const {
        return (static_cast<std::size_t>(k) * size.y() + j) * size.x() + i;
    }
    Eigen::Vector3d spacing() const { return steps.colwise().norm(); }
    Eigen::Affine3d patient_from_index() const {
        return Eigen::Translation3d(origin) * Eigen::Affine3d(steps);
    }
    Eigen::Affine3d index_from_patient() const { return patient_from_index().inverse(); }
    /// The voxels' outer faces, in index coordinates.
    Eigen::AlignedBox3d index_box() const {
        return {Eigen::Vector3d::Constant(-0.5), Eigen::Vector3d(size.cast<double>().array() - 0.5)};
    }
};

template <class T>
struct Volume {
    Grid grid;
    Buffer<T> values;

    Volume() = default;
    /// The values are left uninitialised.
    explicit Volume(const Grid& lattice) : grid(lattice), values(lattice.voxel_count()) {}
    Volume(const Grid& lattice, T value) : grid(lattice), values(lattice.voxel_count(), value) {}

    T& operator()(int i, int j, int k) { return values[grid.offset(i, j, k)]; }
    const T& operator()(int i, int j, int k) const { return values[grid.offset(i, j, k)]; }
};

}  // namespace braggtrace

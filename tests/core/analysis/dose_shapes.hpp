#pragma once

#include "core/analysis/sampling.hpp"

namespace braggtrace::test {

/// A cube of voxels centred on the origin, and turned about it.
inline Grid centred_grid(int voxels, double spacing,
                         const Eigen::Matrix3d& turn = Eigen::Matrix3d::Identity()) {
    const Eigen::Matrix3d steps = spacing * turn;
    return {Eigen::Vector3i::Constant(voxels), steps * Eigen::Vector3d::Constant(-0.5 * (voxels - 1)), steps};
}

inline Eigen::Matrix3d oblique_turn() {
    return Eigen::AngleAxisd(0.7, Eigen::Vector3d(1, 2, 3).normalized()).toRotationMatrix();
}

/// Samples a function of position.
template <class Shape>
Volume<float> dose_of(const Grid& grid, const Shape& shape) {
    Volume<float> dose(grid);
    for (std::size_t offset = 0; offset < dose.values.size(); ++offset) {
        dose.values[offset] = static_cast<float>(shape(voxel_centre(grid, offset)));
    }
    return dose;
}

}  // namespace braggtrace::test

#include "core/dose_grid.hpp"

#include <cmath>

#include "core/errors.hpp"

namespace braggtrace {

void check_voxel_count(const Eigen::Vector3d& size, std::string_view what) {
    if (size.minCoeff() < 1)
        throw InputError("{}: its size is {:.0f} x {:.0f} x {:.0f} voxels; export it again", what, size.x(),
                         size.y(), size.z());
    if (size.prod() > max_voxels)
        throw InputError(
            "{}: {:.0f} x {:.0f} x {:.0f} voxels are past the limit of {:.0f}; use larger voxels, or crop it",
            what, size.x(), size.y(), size.z(), max_voxels);
}

Grid covering_grid(const Grid& ct, double spacing) {
    if (!std::isfinite(spacing) || spacing <= 0)
        throw InputError("the dose grid's spacing is {} mm; give --grid a positive number", spacing);
    const Eigen::AlignedBox3d box = ct.index_box().transformed(ct.patient_from_index());
    // A box that rounding has made a hair too large gets no further voxel.
    const Eigen::Vector3d size = (box.sizes().array() / spacing - 1e-4).ceil().max(1);
    check_voxel_count(size, fmt::format("a dose grid of {} mm (--grid)", spacing));
    return {size.cast<int>(), box.center().array() - spacing * (size.array() - 1) / 2,
            spacing * Eigen::Matrix3d::Identity()};
}

bool is_orthogonal(const Grid& grid) {
    const Eigen::Matrix3d directions = grid.steps.colwise().normalized();
    return (directions.transpose() * directions).isIdentity(1e-4);
}

}  // namespace braggtrace

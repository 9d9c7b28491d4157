#include "kernels/plan/frustum.hpp"

namespace braggtrace {
namespace {

Eigen::Vector3d box_corner(const Eigen::AlignedBox3d& box, int corner) {
    return box.corner(static_cast<Eigen::AlignedBox3d::CornerType>(corner));
}

}  // namespace

Eigen::Vector3d Frustum::on_edge(int corner, double z) const {
    const Eigen::Array2d at_isocentre =
        rectangle.corner(static_cast<Eigen::AlignedBox2d::CornerType>(corner));
    const Eigen::Array2d lateral = at_isocentre * (1 + z * divergence.array());
    return {lateral.x(), lateral.y(), z};
}

Stretch Frustum::clip(const Eigen::Vector3d& origin, const Eigen::Vector3d& direction,
                      Stretch stretch) const {
    for (int axis = 0; axis < 2; ++axis) {
        const double scale = 1 + origin.z() * divergence[axis];
        const double growth = direction.z() * divergence[axis];
        const double low = rectangle.min()[axis];
        const double high = rectangle.max()[axis];
        stretch.keep(origin[axis] - low * scale, direction[axis] - low * growth);
        stretch.keep(high * scale - origin[axis], high * growth - direction[axis]);
    }
    return stretch;
}

Stretch Frustum::depths_within(const Grid& grid, const Eigen::Affine3d& fan_from_patient) const {
    // Two convex bodies meet in one whose every vertex lies on an edge of either.
    const Eigen::Affine3d fan_from_index = fan_from_patient * grid.patient_from_index();
    const Eigen::Affine3d index_from_fan = fan_from_index.inverse();
    const Eigen::AlignedBox3d box = grid.index_box();
    Stretch depths;
    std::swap(depths.from, depths.to);
    const auto include = [&](const Stretch& part, double z, double slope) {
        if (part.is_empty()) return;
        depths.from = std::min({depths.from, z + slope * part.from, z + slope * part.to});
        depths.to = std::max({depths.to, z + slope * part.from, z + slope * part.to});
    };
    for (int corner = 0; corner < 8; ++corner) {
        const Eigen::Vector3d origin = fan_from_index * box_corner(box, corner);
        for (const int axis_bit : {1, 2, 4}) {
            if ((corner & axis_bit) != 0) continue;
            const Eigen::Vector3d edge = fan_from_index * box_corner(box, corner | axis_bit) - origin;
            include(clip(origin, edge, {0, 1}), origin.z(), edge.z());
        }
    }
    for (int corner = 0; corner < 4; ++corner) {
        const Eigen::Vector3d origin = index_from_fan * on_edge(corner, 0);
        const Eigen::Vector3d direction = index_from_fan * on_edge(corner, 1) - origin;
        Stretch part;
        for (int axis = 0; axis < 3; ++axis) {
            part.keep(origin[axis] - box.min()[axis], direction[axis]);
            part.keep(box.max()[axis] - origin[axis], -direction[axis]);
        }
        include(part, 0, 1);
    }
    return depths;
}

Silhouette::Silhouette(const Grid& grid, const Eigen::Affine3d& fan_from_patient,
                       const Eigen::Vector2d& divergence, double exit_z) {
    const Eigen::AlignedBox3d box =
        grid.index_box().transformed(fan_from_patient * grid.patient_from_index());
    depths = {std::max(box.min().z(), exit_z), box.max().z()};
    for (int corner = 0; corner < 8; ++corner) {
        const Eigen::Vector3d point = box_corner(box, corner);
        rectangle.extend(Eigen::Vector2d(point.head<2>().array() /
                                         (1 + std::max(point.z(), exit_z) * divergence.array())));
    }
}

}  // namespace braggtrace

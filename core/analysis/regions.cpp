#include "core/analysis/regions.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "core/analysis/sampling.hpp"

namespace braggtrace {
namespace {

Eigen::Vector3d middle_point(std::span<const Eigen::Vector3d> points) {
    Eigen::Vector3d mean = Eigen::Vector3d::Zero();
    for (const Eigen::Vector3d& point : points) mean += point / static_cast<double>(points.size());
    return std::ranges::min(points, {},
                            [&](const Eigen::Vector3d& point) { return (point - mean).squaredNorm(); });
}

}  // namespace

std::vector<Eigen::Vector3d> points_above(const Volume<float>& dose, double share) {
    const double threshold = share * maximum(dose);
    std::vector<Eigen::Vector3d> points;
    for (std::size_t offset = 0; offset < dose.values.size(); ++offset) {
        if (dose.values[offset] > threshold) points.push_back(voxel_centre(dose.grid, offset));
    }
    return points;
}

Eigen::AlignedBox3d box_around(std::span<const Eigen::Vector3d> points, const Eigen::Matrix3d& frame) {
    Eigen::AlignedBox3d box;
    for (const Eigen::Vector3d& point : points) box.extend(frame * point);
    return box;
}

Eigen::Vector3d high_dose_centre(const Volume<float>& dose) {
    const std::vector<Eigen::Vector3d> high = points_above(dose, 0.8);
    if (high.empty()) return dose.grid.patient_from_index() * dose.grid.index_box().center();
    return middle_point(high);
}

Eigen::Vector3d densest_point(std::span<const Eigen::Vector3d> points) {
    std::map<std::array<double, 3>, std::vector<Eigen::Vector3d>> cubes;
    for (const Eigen::Vector3d& point : points) {
        const Eigen::Array3d cube = (point / 20).array().floor();
        cubes[{cube.x(), cube.y(), cube.z()}].push_back(point);
    }
    return middle_point(
        std::ranges::max_element(cubes, {}, [](const auto& cube) { return cube.second.size(); })->second);
}

}  // namespace braggtrace

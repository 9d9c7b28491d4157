#include "core/analysis/difference.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "core/analysis/regions.hpp"
#include "core/analysis/sampling.hpp"

namespace braggtrace {
namespace {

constexpr float off_grid = std::numeric_limits<float>::quiet_NaN();

struct alignas(64) DifferenceSums {
    std::size_t points = 0;
    std::size_t outside = 0;
    double sum = 0;
    double absolute_sum = 0;
    double high_sum = 0;
    double high_reference_sum = 0;
    float largest = 0;
    std::size_t largest_offset = 0;

    void add(const DifferenceSums& other) {
        points += other.points;
        outside += other.outside;
        sum += other.sum;
        absolute_sum += other.absolute_sum;
        high_sum += other.high_sum;
        high_reference_sum += other.high_reference_sum;
        if (std::abs(other.largest) <= std::abs(largest)) return;
        largest = other.largest;
        largest_offset = other.largest_offset;
    }
};

/// Rays along the third axis of `rotation`, over the voxels above half the maximum and well beyond in depth.
Grid ray_lattice(const Volume<float>& dose, const Eigen::Matrix3d& rotation) {
    const Eigen::Vector3d spacing(2, 2, 0.5);
    const double beyond = 30;
    Eigen::AlignedBox3d box = box_around(points_above(dose, 0.5), rotation.transpose());
    if (box.isEmpty()) return {};
    box.max().z() += beyond;
    return {(box.sizes().cwiseQuotient(spacing).array() + 1).cast<int>(), rotation * box.min(),
            rotation * spacing.asDiagonal()};
}

/// Where a ray last falls through 80 % of its peak, in steps; empty if the peak is under `least_peak` or the
/// ray leaves the grid first.
std::optional<double> distal_edge(const Volume<float>& dose, const Grid& rays, int i, int j,
                                  float least_peak) {
    const Eigen::Affine3f index_from_ray =
        (dose.grid.index_from_patient() * rays.patient_from_index()).cast<float>();
    std::vector<float> ray(rays.size.z());
    float peak = 0;
    for (int k = 0; k < rays.size.z(); ++k) {
        ray[k] = sample(dose, index_from_ray * Eigen::Vector3i(i, j, k).cast<float>(), off_grid);
        peak = std::fmax(peak, ray[k]);
    }
    if (peak <= least_peak) return {};
    const float level = 0.8f * peak;
    int last = rays.size.z() - 1;
    while (std::isnan(ray[last]) || ray[last] < level) --last;
    if (last + 1 == rays.size.z() || std::isnan(ray[last + 1])) return {};
    return last + static_cast<double>((ray[last] - level) / (ray[last] - ray[last + 1]));
}

}  // namespace

DoseDifference dose_difference(const Volume<float>& reference, const Volume<float>& evaluated,
                               double threshold_percent) {
    const float peak = maximum(reference);
    std::vector<DifferenceSums> slices(reference.grid.size.z());
    const auto take = [&](int slice, std::size_t offset, const Eigen::Array3f& index) {
        const float wanted = reference.values[offset];
        const float difference = sample(evaluated, index, off_grid) - wanted;
        const float high = wanted > 0.8f * peak ? 1 : 0;
        slices[slice].add(std::isnan(difference)
                              ? DifferenceSums{1, 1}
                              : DifferenceSums{1, 0, difference, std::abs(difference), high * difference,
                                               high * wanted, difference, offset});
    };
    for_each_voxel_above(reference, static_cast<float>(threshold_percent / 100 * peak), evaluated.grid, take);

    DifferenceSums total;
    for (const DifferenceSums& slice : slices) total.add(slice);
    const double inside = std::max(static_cast<double>(total.points - total.outside), 1.0);
    return {.reference_maximum = peak,
            .points = total.points,
            .points_outside = total.outside,
            .mean = total.sum / inside,
            .mean_absolute = total.absolute_sum / inside,
            .largest = total.largest,
            .largest_at = voxel_centre(reference.grid, total.largest_offset),
            .high_dose_percent = total.high_sum == 0 ? 0 : 100 * total.high_sum / total.high_reference_sum};
}

std::optional<RangeDifference> range_difference(const Volume<float>& reference,
                                                const Volume<float>& evaluated,
                                                const Eigen::Vector3d& beam_direction) {
    const float half_maximum = 0.5f * maximum(reference);
    const Eigen::Vector3d along = beam_direction.normalized();
    Eigen::Matrix3d rotation;
    rotation << along.unitOrthogonal(), along.cross(along.unitOrthogonal()), along;
    const Grid rays = ray_lattice(reference, rotation);

    std::vector<std::vector<double>> rows(rays.size.y());
    parallel_for(rays.size.y(), [&](int j) {
        for (int i = 0; i < rays.size.x(); ++i) {
            const auto wanted = distal_edge(reference, rays, i, j, half_maximum);
            const auto found = wanted ? distal_edge(evaluated, rays, i, j, 0) : std::nullopt;
            if (found) rows[j].push_back((*found - *wanted) * rays.spacing().z());
        }
    });
    std::vector<double> shifts;
    for (const auto& row : rows) shifts.insert(shifts.end(), row.begin(), row.end());
    if (shifts.empty()) return {};
    std::ranges::sort(shifts);
    const auto percentile = [&](std::size_t percent) { return shifts[shifts.size() * percent / 100]; };
    return RangeDifference{static_cast<int>(shifts.size()), percentile(50), percentile(5), percentile(95)};
}

}  // namespace braggtrace

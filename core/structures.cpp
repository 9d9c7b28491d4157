#include "core/structures.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "core/parallel.hpp"

namespace braggtrace {
namespace {

/// Evenly spaced points along one coordinate. The step may be negative or zero.
struct Ruler {
    double start;
    double step;
    int count;

    /// The index that parts the points below `position` from those above it.
    int split(double position) const {
        if (std::abs(step) < 1e-12) return position > start ? count : 0;
        const double index = std::clamp((position - start) / step + 1, 0.0, static_cast<double>(count));
        return static_cast<int>(index);
    }
    /// The points between two positions, as a half-open range of indices.
    std::pair<int, int> between(double one, double other) const {
        return std::minmax({split(one), split(other)});
    }
};

struct Crossing {
    int row;
    double along;
};

/// By row, and then along it. Rows have few crossings, so counting them into place is several times as quick
/// as one sort.
std::vector<Crossing> sorted_crossings(const std::vector<Crossing>& crossings, int rows) {
    std::vector<int> next(rows + 1);
    for (const Crossing& crossing : crossings) ++next[crossing.row + 1];
    std::partial_sum(next.begin(), next.end(), next.begin());
    std::vector<Crossing> sorted(crossings.size());
    for (const Crossing& crossing : crossings) sorted[next[crossing.row]++] = crossing;
    for (int first = 0; const int end : next)
        std::ranges::sort(sorted.begin() + std::exchange(first, end), sorted.begin() + end, {},
                          &Crossing::along);
    return sorted;
}

/// Where parallel lines in direction `along` cross the outlines, sorted. `rows` places the lines to the left
/// of that direction. Every row gets an even number of crossings, and is inside between each pair.
std::vector<Crossing> cross_outlines(const ContourPlane& plane, const Eigen::Vector2d& along,
                                     const Ruler& rows) {
    const Eigen::Vector2d left(-along.y(), along.x());
    std::vector<Crossing> crossings;
    for (const Outline& outline : plane.outlines) {
        if (outline.empty()) continue;
        Eigen::Vector2d from(outline.back().dot(along), outline.back().dot(left));
        int from_row = rows.split(from.y());
        for (const Eigen::Vector2d& point : outline) {
            const Eigen::Vector2d to(point.dot(along), point.dot(left));
            const int to_row = rows.split(to.y());
            for (int row = std::min(from_row, to_row); row < std::max(from_row, to_row); ++row) {
                const double share = (rows.start + row * rows.step - from.y()) / (to.y() - from.y());
                crossings.push_back({row, from.x() + share * (to.x() - from.x())});
            }
            from = to;
            from_row = to_row;
        }
    }
    return sorted_crossings(crossings, rows.count);
}

Eigen::AlignedBox2d outline_bounds(const ContourPlane& plane) {
    Eigen::AlignedBox2d box;
    for (const Outline& outline : plane.outlines)
        for (const Eigen::Vector2d& point : outline) box.extend(point);
    return box;
}

/// By the midpoint rule, which needs no telling of holes from islands.
double enclosed_area(const ContourPlane& plane) {
    constexpr int lines = 256;
    const Eigen::AlignedBox2d box = outline_bounds(plane);
    if (box.isEmpty()) return 0;
    const double step = box.sizes().y() / lines;
    const auto crossings =
        cross_outlines(plane, Eigen::Vector2d::UnitX(), {box.min().y() + step / 2, step, lines});
    double length = 0;
    for (std::size_t i = 0; i < crossings.size(); i += 2)
        length += crossings[i + 1].along - crossings[i].along;
    return length * step;
}

std::vector<double> plane_steps(const Structure& structure) {
    std::vector<double> steps;
    for (std::size_t p = 1; p < structure.planes.size(); ++p)
        steps.push_back(structure.planes[p].height - structure.planes[p - 1].height);
    return steps;
}

/// The median, over the structures that `counts` selects.
template <class Select>
double usual_plane_step(std::span<const Structure> structures, Select counts) {
    std::vector<double> steps;
    for (const Structure& structure : structures)
        if (counts(structure)) std::ranges::copy(plane_steps(structure), std::back_inserter(steps));
    constexpr double common_slice_step = 2;  // mm
    if (steps.empty()) return common_slice_step;
    std::ranges::sort(steps);
    return steps[(steps.size() - 1) / 2];
}

/// Whether a structure goes on across step `s`. It may have been drawn on coarser slices than the others, but
/// a single wide step parts two pieces. The body never breaks off.
bool is_bridged(const Structure& structure, const std::vector<double>& steps, std::size_t s, double usual) {
    constexpr double widest_slice_step = 10.5;  // mm
    const double beside = std::max(s > 0 ? steps[s - 1] : 0, s + 1 < steps.size() ? steps[s + 1] : 0);
    const bool is_regular = std::abs(steps[s] - beside) < 0.01 * beside;
    const bool is_coarse_slice =
        steps[s] < widest_slice_step && (steps.size() == 1 || steps[s] < 1.5 * beside);
    return structure.is_external() || steps[s] < 1.5 * usual || is_regular || is_coarse_slice;
}

void assign_structure_slabs(Structure& structure, double usual) {
    std::vector<double> steps = plane_steps(structure);
    std::vector<double> bridges(steps.size() + 2, 0.0);
    for (std::size_t s = 0; s < steps.size(); ++s)
        if (is_bridged(structure, steps, s, usual)) bridges[s + 1] = steps[s];
    for (std::size_t p = 0; p < structure.planes.size(); ++p) {
        const double below = bridges[p];
        const double above = bridges[p + 1];
        // An end is as thick as its other half.
        const double end = std::max(below, above) > 0 ? std::max(below, above) : usual;
        ContourPlane& plane = structure.planes[p];
        plane.bottom = plane.height - (below > 0 ? below : end) / 2;
        plane.top = plane.height + (above > 0 ? above : end) / 2;
        if (p > 0)
            plane.bottom =
                below > 0 ? structure.planes[p - 1].top : std::max(plane.bottom, structure.planes[p - 1].top);
    }
}

}  // namespace

void assign_slabs(std::span<Structure> structures) {
    // The dose must not depend on whether the other structures were read.
    const double for_dose = usual_plane_step(structures, std::mem_fn(&Structure::changes_dose));
    const double for_others = usual_plane_step(structures, [](const Structure&) { return true; });
    for (Structure& structure : structures)
        assign_structure_slabs(structure, structure.changes_dose() ? for_dose : for_others);
}

Eigen::AlignedBox3d plane_bounds(const Structure& structure) {
    Eigen::AlignedBox3d bounds;
    for (const ContourPlane& plane : structure.planes) {
        const Eigen::AlignedBox2d box = outline_bounds(plane);
        if (box.isEmpty()) continue;
        bounds.extend(Eigen::Vector3d(box.min().x(), box.min().y(), plane.bottom));
        bounds.extend(Eigen::Vector3d(box.max().x(), box.max().y(), plane.top));
    }
    return bounds;
}

double enclosed_volume(const Structure& structure) {
    std::vector<double> slabs(structure.planes.size());
    parallel_for(static_cast<int>(slabs.size()), [&](int p) {
        const ContourPlane& plane = structure.planes[p];
        slabs[p] = enclosed_area(plane) * (plane.top - plane.bottom);
    });
    return std::accumulate(slabs.begin(), slabs.end(), 0.0);
}

std::vector<VoxelRun> rasterise_slice(const Structure& structure, const Grid& grid, int k) {
    // Contours often run exactly through voxel centres. A nudge settles those ties in the same way for every
    // grid.
    const Eigen::Vector3d nudge(1.3e-6, 0.7e-6, 1e-6);
    const Eigen::Matrix3d planes_from_patient = structure.patient_from_planes.transpose();
    const Eigen::Vector3d corner = planes_from_patient * (grid.origin + k * grid.steps.col(2)) + nudge;
    const Eigen::Vector3d next_column = planes_from_patient * grid.steps.col(0);
    const Eigen::Vector3d next_row = planes_from_patient * grid.steps.col(1);

    // Seen along the planes' normal, the slice's rows are parallel lines, or points.
    const double column_step = next_column.head<2>().norm();
    const Eigen::Vector2d along =
        column_step > 1e-12 ? Eigen::Vector2d(next_column.head<2>() / column_step) : Eigen::Vector2d(1, 0);
    const Eigen::Vector2d left(-along.y(), along.x());
    const Ruler rows{corner.head<2>().dot(left), next_row.head<2>().dot(left), grid.size.y()};
    const Eigen::Array2d rise(next_column.z() * (grid.size.x() - 1), next_row.z() * (grid.size.y() - 1));
    const double lowest = corner.z() + rise.min(0).sum();
    const double highest = corner.z() + rise.max(0).sum();

    std::vector<VoxelRun> runs;
    auto plane = std::ranges::upper_bound(structure.planes, lowest, {}, &ContourPlane::top);
    for (; plane != structure.planes.end() && plane->bottom <= highest; ++plane) {
        const std::vector<Crossing> crossings = cross_outlines(*plane, along, rows);
        for (std::size_t i = 0; i < crossings.size(); i += 2) {
            const int row = crossings[i].row;
            const Eigen::Vector3d start = corner + row * next_row;
            const auto [enter, leave] = Ruler{start.head<2>().dot(along), column_step, grid.size.x()}.between(
                crossings[i].along, crossings[i + 1].along);
            const auto [first, last] =
                Ruler{start.z(), next_column.z(), grid.size.x()}.between(plane->bottom, plane->top);
            const VoxelRun run{row, std::max(enter, first), std::min(leave, last)};
            if (run.begin < run.end) runs.push_back(run);
        }
    }
    sort_runs(runs);
    return runs;
}

void sort_runs(std::vector<VoxelRun>& runs) {
    std::ranges::sort(runs, {}, [](const VoxelRun& run) { return std::pair(run.row, run.begin); });
}

}  // namespace braggtrace

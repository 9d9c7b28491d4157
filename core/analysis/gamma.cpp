// Gamma is the distance from the origin to a surface in four dimensions: position relative to the reference
// point over the distance criterion, and dose difference over the dose criterion. Each cell of the evaluated
// grid is a trilinear patch of that surface, and lies in the convex hull of its corners. That bounds its
// distance from below, so a branch-and-bound search finds the true minimum, with no search step to choose.

#include "core/analysis/gamma.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "core/analysis/sampling.hpp"

namespace braggtrace {
namespace {

/// Bit a of a corner's number says at which end of axis a it lies.
using Patch = std::array<Eigen::Vector4f, 8>;

/// The two ends of the straight line that the patch holds along `axis`, through the coordinates `at`.
std::array<Eigen::Vector4f, 2> patch_line(const Patch& patch, int axis, const Eigen::Vector3f& at) {
    const int u = (axis + 1) % 3;
    const int v = (axis + 2) % 3;
    const auto on_face = [&](int first) -> Eigen::Vector4f {
        const Eigen::Vector4f low = patch[first] + at[u] * (patch[first | 1 << u] - patch[first]);
        const int second = first | 1 << v;
        const Eigen::Vector4f high = patch[second] + at[u] * (patch[second | 1 << u] - patch[second]);
        return low + at[v] * (high - low);
    };
    return {on_face(0), on_face(1 << axis)};
}

/// A point of the patch that is close to the origin, by exact minimisation along each axis in turn.
Eigen::Vector4f near_point(const Patch& patch) {
    Eigen::Vector3f at = Eigen::Vector3f::Constant(0.5f);
    Eigen::Vector4f point;
    for (int step = 0; step < 6; ++step) {
        const int axis = step % 3;
        const auto [start, end] = patch_line(patch, axis, at);
        const Eigen::Vector4f edge = end - start;
        at[axis] = std::clamp(-start.dot(edge) / (edge.squaredNorm() + 1e-20f), 0.0f, 1.0f);
        point = start + at[axis] * edge;
    }
    return point;
}

/// No point of the patch is nearer to the origin than its corners are along any one direction, or than
/// their box is. The first bound is tight where the dose is smooth, the second where it is steep.
float least_distance(const Patch& patch, const Eigen::Vector4f& direction) {
    float along = patch[0].dot(direction);
    Eigen::Vector4f low = patch[0];
    Eigen::Vector4f high = low;
    for (const Eigen::Vector4f& corner : patch) {
        along = std::min(along, corner.dot(direction));
        low = low.cwiseMin(corner);
        high = high.cwiseMax(corner);
    }
    return std::max(low.cwiseMax(-high).cwiseMax(0.0f).norm(), along);
}

/// The halves of a patch across its longest axis, the nearer one first.
std::array<Patch, 2> halve(const Patch& patch) {
    const auto length = [&](int bit) {
        return (patch[bit] - patch[0]).squaredNorm() + (patch[7] - patch[7 ^ bit]).squaredNorm();
    };
    const int bit = std::ranges::max({1, 2, 4}, {}, length);
    std::array<Patch, 2> halves{patch, patch};
    Eigen::Vector4f centre = Eigen::Vector4f::Zero();
    Eigen::Vector4f edge = Eigen::Vector4f::Zero();
    for (int corner = 0; corner < 8; ++corner) {
        if (corner & bit) continue;
        halves[0][corner | bit] = halves[1][corner] = 0.5f * (patch[corner] + patch[corner | bit]);
        centre += halves[1][corner];
        edge += patch[corner | bit] - patch[corner];
    }
    if (centre.dot(edge) < 0) std::swap(halves[0], halves[1]);
    return halves;
}

/// The least distance found so far for one point, and what is still worth looking for.
class NearestSoFar {
  public:
    /// Distances over `cap` are of no interest, and the search ends at one of `enough` or less.
    NearestSoFar(float cap, float enough) : best_(cap), enough_(enough) {}

    float best() const { return best_; }
    /// Only what may come nearer than this is searched. The margin is finest where it decides the test.
    float goal() const {
        if (best_ <= enough_) return -1;
        return best_ > 1 ? std::max(best_ - 0.01f, 0.999f) : best_ - 0.01f;
    }
    void offer(float distance) { best_ = std::min(best_, distance); }

    void search(const Patch& cell) {
        pending_[0] = cell;
        // Real doses need a few dozen patches at most. The budget ends a search that rounding has stalled.
        for (std::size_t count = 1, budget = 2000; count > 0 && budget > 0 && goal() > 0; --budget) {
            const Patch& patch = pending_[--count];
            const Eigen::Vector4f point = near_point(patch);
            const float distance = point.norm();
            offer(distance);
            if (least_distance(patch, point / distance) >= goal() || count + 2 > pending_.size()) continue;
            const auto [nearer, further] = halve(patch);
            pending_[count++] = further;
            pending_[count++] = nearer;
        }
    }

  private:
    float best_;
    float enough_;
    std::array<Patch, 48> pending_;
};

/// Finds gamma for reference points, against one evaluated dose.
class GammaSearch {
  public:
    GammaSearch(const Volume<float>& evaluated, double distance, float cap, float enough)
        : dose_(evaluated),
          steps_((evaluated.grid.steps / distance).cast<float>()),
          last_((evaluated.grid.size.array() - 1).cast<float>()),
          cap_(cap),
          enough_(enough) {
        // Along an axis of one voxel, the cells are flat.
        const Eigen::Array3i extent = (evaluated.grid.size.array() > 1).cast<int>();
        last_cell_ = evaluated.grid.size.array() - 1 - extent;
        for (int corner = 0; corner < 8; ++corner) {
            const Eigen::Array3i index = extent * Eigen::Array3i(corner & 1, corner >> 1 & 1, corner >> 2);
            corner_offsets_[corner] = evaluated.grid.offset(index.x(), index.y(), index.z());
            const Eigen::Vector3f position = steps_ * index.matrix().cast<float>();
            corner_positions_[corner] = {position.x(), position.y(), position.z(), 0};
        }
        // On a sheared grid cells come closer than their spacing suggests; Gershgorin bounds by how much.
        const Eigen::Matrix3f axes = steps_.colwise().normalized();
        const float overlap = (axes.transpose() * axes).cwiseAbs().rowwise().sum().maxCoeff() - 1;
        least_spacing_ = steps_.colwise().norm().array() * std::sqrt(std::max(1 - overlap, 0.01f));
    }

    /// `index` is the point's place on the evaluated grid, and `tolerance` the dose criterion in Gy.
    float gamma(const Eigen::Array3f& index, float wanted, float tolerance) const {
        const Point point{index, wanted, 1 / tolerance};
        const Eigen::Array3f inside = index.max(0.0f).min(last_);
        NearestSoFar nearest(cap_, enough_);
        const float difference = (interpolate(dose_, inside) - wanted) * point.per_tolerance;
        nearest.offer(
            std::sqrt((steps_ * (inside - index).matrix()).squaredNorm() + difference * difference));
        // Near cells first, since what they find shrinks the search.
        for (const float radius : {0.3f, cap_}) {
            if (nearest.goal() > 0) search_cells(point, radius < cap_ ? 0 : 0.3f, radius, nearest);
        }
        return nearest.best();
    }

  private:
    struct Point {
        Eigen::Array3f index;
        float dose;
        float per_tolerance;
    };

    /// Searches the cells whose distance from the point is in [inner, outer).
    void search_cells(const Point& point, float inner, float outer, NearestSoFar& nearest) const {
        const Eigen::Array3f reach = std::min(outer, nearest.goal()) / least_spacing_;
        const Eigen::Array3f limit = last_cell_.cast<float>();
        const Eigen::Array3i first = (point.index - reach).max(0.0f).min(limit).cast<int>();
        const Eigen::Array3i last = (point.index + reach).max(0.0f).min(limit).cast<int>();
        const auto gap = [&](int axis, int cell) {
            const float cells = std::abs(point.index[axis] - static_cast<float>(cell) - 0.5f) - 0.5f;
            const float distance = std::max(cells, 0.0f) * least_spacing_[axis];
            return distance * distance;
        };
        for (int k = first.z(); k <= last.z(); ++k) {
            for (int j = first.y(); j <= last.y(); ++j) {
                const float goal = nearest.goal();
                if (goal <= 0) return;
                const float row_gap = gap(2, k) + gap(1, j);
                for (int i = first.x(); i <= last.x() && row_gap < goal * goal; ++i) {
                    const float squared = row_gap + gap(0, i);
                    if (squared >= inner * inner && squared < outer * outer)
                        search_cell(point, {i, j, k}, squared, nearest);
                }
            }
        }
    }

    void search_cell(const Point& point, const Eigen::Array3i& cell, float squared_gap,
                     NearestSoFar& nearest) const {
        const float* values = &dose_(cell.x(), cell.y(), cell.z());
        float low = values[0];
        float high = low;
        for (const std::size_t offset : corner_offsets_) {
            low = std::min(low, values[offset]);
            high = std::max(high, values[offset]);
        }
        const float dose_gap = (std::clamp(point.dose, low, high) - point.dose) * point.per_tolerance;
        if (squared_gap + dose_gap * dose_gap >= nearest.goal() * nearest.goal()) return;

        const Eigen::Vector3f origin = steps_ * (cell.cast<float>() - point.index).matrix();
        Patch patch;
        for (int corner = 0; corner < 8; ++corner) {
            const float difference = (values[corner_offsets_[corner]] - point.dose) * point.per_tolerance;
            patch[corner] =
                corner_positions_[corner] + Eigen::Vector4f(origin.x(), origin.y(), origin.z(), difference);
        }
        nearest.search(patch);
    }

    const Volume<float>& dose_;
    /// In units of the distance criterion, as are `corner_positions_` and `least_spacing_`.
    Eigen::Matrix3f steps_;
    Eigen::Array3f last_;
    float cap_;
    float enough_;
    Eigen::Array3i last_cell_;
    Eigen::Array3f least_spacing_;
    std::array<std::size_t, 8> corner_offsets_{};
    Patch corner_positions_;
};

/// Calls `take(slice, offset, gamma)` for each point that counts, the slices in parallel.
template <class Take>
void for_each_gamma(const Volume<float>& reference, float peak, const Grid& evaluated_grid,
                    const GammaCriterion& criterion, const GammaSearch& search, const Take& take) {
    const auto threshold = static_cast<float>(criterion.threshold_percent / 100 * peak);
    const auto share = static_cast<float>(criterion.dose_percent / 100);
    for_each_voxel_above(reference, threshold, evaluated_grid,
                         [&](int slice, std::size_t offset, const Eigen::Array3f& index) {
                             const float wanted = reference.values[offset];
                             const float tolerance = share * (criterion.local ? wanted : peak);
                             take(slice, offset, search.gamma(index, wanted, tolerance));
                         });
}

}  // namespace

GammaResult gamma_test(const Volume<float>& reference, const Volume<float>& evaluated,
                       const GammaCriterion& criterion) {
    struct alignas(64) SliceCount : GammaResult {};
    std::vector<SliceCount> slices(reference.grid.size.z());
    const GammaSearch search(evaluated, criterion.distance, 1.001f, 1);
    for_each_gamma(reference, maximum(reference), evaluated.grid, criterion, search,
                   [&](int slice, std::size_t offset, float gamma) {
                       ++slices[slice].points;
                       if (gamma > 1) slices[slice].failed.push_back(offset);
                   });
    GammaResult result;
    for (const GammaResult& slice : slices) {
        result.points += slice.points;
        result.failed.insert(result.failed.end(), slice.failed.begin(), slice.failed.end());
    }
    return result;
}

Volume<float> gamma_map(const Volume<float>& reference, float reference_maximum,
                        const Volume<float>& evaluated, const GammaCriterion& criterion) {
    Volume<float> map(reference.grid, gamma_not_counted);
    const GammaSearch search(evaluated, criterion.distance, gamma_cap, 0);
    for_each_gamma(reference, reference_maximum, evaluated.grid, criterion, search,
                   [&](int /*slice*/, std::size_t offset, float gamma) { map.values[offset] = gamma; });
    return map;
}

}  // namespace braggtrace

#include "core/analysis/dvh.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#include "core/analysis/sampling.hpp"
#include "core/parallel.hpp"

namespace braggtrace {
namespace {

constexpr int dvh_bins = 4000;

/// The distance between points, mm: 100,000 to a structure, and at most 2 mm unless it outgrows any patient.
double point_spacing(double volume, const Eigen::AlignedBox3d& bounds) {
    const double usual = std::clamp(std::cbrt(volume / 1e5), 0.1, 2.0);
    return std::max({usual, std::cbrt(volume / 1e7), bounds.sizes().maxCoeff() / 4000});
}

/// The nth term of a sequence that fills [0, 1) evenly, for an irrational `stride`.
double evenly_spread(int n, double stride) {
    return std::fmod(0.5 + n * stride, 1.0);
}

}  // namespace

double Dvh::percent_at(double dose) const {
    if (dose <= minimum) return 100;
    if (dose > maximum) return 0;
    const double place = dose / bin_width;
    const auto bin = static_cast<std::size_t>(place);
    if (bin + 1 >= cumulative.size()) return 0;
    return std::lerp(cumulative[bin], cumulative[bin + 1], place - static_cast<double>(bin));
}

double Dvh::dose_at(double percent) const {
    const auto below = std::ranges::upper_bound(cumulative, percent, std::greater{});
    if (below == cumulative.begin()) return minimum;
    if (below == cumulative.end()) return maximum;
    const double bins =
        static_cast<double>(below - cumulative.begin()) - (percent - *below) / (below[-1] - *below);
    return std::clamp(bins * bin_width, minimum, maximum);
}

DvhSampler::DvhSampler(std::span<const Structure> structures, const Grid& grid)
    : structures_(structures.size()) {
    parallel_for(static_cast<int>(structures.size()),
                 [&](int n) { structures_[n] = place_points(structures[n], grid); });
}

std::vector<Dvh> DvhSampler::histograms(const Volume<float>& dose) const {
    const float dose_maximum = maximum(dose);
    std::vector<Dvh> result(structures_.size());
    parallel_for(static_cast<int>(result.size()),
                 [&](int n) { result[n] = histogram(structures_[n], dose, dose_maximum); });
    return result;
}

// Each slab is cut into layers. Every layer has its lattice shifted in the plane, and every run its own
// height in the layer: points on one common lattice would turn a gradient along its axes into a staircase.
DvhSampler::Points DvhSampler::place_points(const Structure& structure, const Grid& grid) {
    Points points;
    points.volume = enclosed_volume(structure);
    if (points.volume <= 0) return points;
    const Eigen::AlignedBox3d bounds = plane_bounds(structure);
    const double spacing = point_spacing(points.volume, bounds);
    Grid layer{
        (bounds.sizes().array() / spacing + 1).cast<int>(), {}, spacing * structure.patient_from_planes};
    layer.size.z() = 1;
    const Eigen::Affine3d index_from_patient = grid.index_from_patient();
    points.step = (index_from_patient.linear() * layer.steps.col(0)).cast<float>();

    int layers_so_far = 0;
    for (const ContourPlane& plane : structure.planes) {
        const int layers =
            std::max(static_cast<int>(std::ceil((plane.top - plane.bottom) / spacing - 0.01)), 1);
        const double thickness = (plane.top - plane.bottom) / layers;
        for (int n = 0; n < layers; ++n, ++layers_so_far) {
            const Eigen::Vector3d corner(
                bounds.min().x() + spacing * evenly_spread(layers_so_far, 0.7548776662),
                bounds.min().y() + spacing * evenly_spread(layers_so_far, 0.5698402910),
                plane.bottom + (n + 0.5) * thickness);
            layer.origin = structure.patient_from_planes * corner;
            const Eigen::Affine3d index_from_layer = index_from_patient * layer.patient_from_index();
            for (const VoxelRun& run : rasterise_slice(structure, layer, 0)) {
                const double lift = evenly_spread(static_cast<int>(points.runs.size()), 0.6180339887) - 0.5;
                const Eigen::Vector3d first(run.begin, run.row, lift * thickness / spacing);
                points.runs.push_back({(index_from_layer * first).cast<float>(), run.end - run.begin,
                                       static_cast<float>(thickness)});
            }
        }
    }
    return points;
}

Dvh DvhSampler::histogram(const Points& points, const Volume<float>& dose, float dose_maximum) {
    Dvh dvh;
    dvh.volume = points.volume / 1000;
    if (points.runs.empty()) return dvh;
    dvh.bin_width = std::max(dose_maximum, 1e-12f) / dvh_bins;
    const auto per_bin = static_cast<float>(1 / dvh.bin_width);

    std::vector<double> bins(dvh_bins + 2);
    double off_grid = 0;
    double sum = 0;
    float lowest = std::numeric_limits<float>::max();
    float highest = 0;
    for (const Run& run : points.runs) {
        for (int n = 0; n < run.count; ++n) {
            const Eigen::Array3f index = run.first + static_cast<float>(n) * points.step;
            if (!covers(dose.grid, index)) off_grid += run.weight;
            const float value = std::max(sample(dose, index), 0.0f);
            bins[std::min(static_cast<int>(value * per_bin), dvh_bins)] += run.weight;
            sum += run.weight * value;
            lowest = std::min(lowest, value);
            highest = std::max(highest, value);
        }
    }
    std::partial_sum(bins.rbegin(), bins.rend(), bins.rbegin());
    const double total = bins.front();
    for (double& bin : bins) bin = bin / total * 100;
    dvh.cumulative = std::move(bins);
    dvh.off_grid_percent = 100 * off_grid / total;
    dvh.minimum = lowest;
    dvh.mean = sum / total;
    dvh.maximum = highest;
    return dvh;
}

}  // namespace braggtrace

#include "kernels/plan/field_optics.hpp"

#include <algorithm>
#include <limits>

#include "core/physics/shifter.hpp"

namespace braggtrace {
namespace {

PhaseSpace sum_of(const PhaseSpace& a, const PhaseSpace& b) {
    return {a.position_variance + b.position_variance, a.covariance + b.covariance,
            a.angle_variance + b.angle_variance};
}

/// From the isocentre up to the last of the nozzle exit and the blocks.
double last_edge_distance(const Field& field) {
    double distance = field.nozzle_distance;
    for (const Block& block : field.blocks) distance = std::min(distance, block.distance);
    return distance;
}

/// A Gaussian that is faint and wide needs no close rays, and would only make the core fan larger.
bool belongs_to_halo(const Field& field, const Source& source) {
    constexpr float faint = 0.1f;
    constexpr float wide = 9;  // mm, at the isocentre
    const float variance = std::min(source.x.position_variance, source.y.position_variance);
    return field.blocks.empty() && source.weight <= faint && variance >= square(wide);
}

/// The detour is a first-order estimate, and is held to what a sharp edge 100 mm upstream can cause.
float longest_detour(const Source& source) {
    const float z = source.scattering.range / 2;
    const float covariance =
        std::max(std::abs(source.x.drifted(z).covariance), std::abs(source.y.drifted(z).covariance));
    return std::min(100 * covariance, 10.0f);
}

Eigen::AlignedBox2f box_around(std::span<const Spot> spots) {
    float left = spots[0].x;
    float right = left;
    float front = spots[0].y;
    float back = front;
#pragma omp simd reduction(min : left, front) reduction(max : right, back)
    for (std::size_t i = 1; i < spots.size(); ++i) {
        left = at_most(spots[i].x, left);
        right = at_least(spots[i].x, right);
        front = at_most(spots[i].y, front);
        back = at_least(spots[i].y, back);
    }
    return {Eigen::Vector2f(left, front), Eigen::Vector2f(right, back)};
}

void add_layer(const Field& field, const FieldLayer& layer, Schedule& schedule, FieldOptics& optics) {
    constexpr double least_residual = 0.05;  // mm
    if (layer.spots.empty() || range_behind_shifters(layer) < least_residual) return;

    const double range = water_range(layer.energy);
    const double edge_distance = last_edge_distance(field);
    const ShifterPassage shifters = pass_shifters(layer.slabs, range, edge_distance);
    const DepthDoseRecipe recipe = make_depth_dose_recipe(layer.energy, layer.energy_sigma, shifters);
    optics.common_shifter_depth = std::min(optics.common_shifter_depth, shifters.water_equivalent);
    optics.sharpest_peak = std::min(optics.sharpest_peak, bragg_peak_sigma(recipe));

    Source source{};
    source.first_spot = static_cast<int>(schedule.spots.size());
    source.spots = static_cast<int>(layer.spots.size());
    source.layer = static_cast<int>(schedule.layers.size());
    source.reach = recipe.reach;
    source.bins_per_mm = (depth_bins - 1) / recipe.reach;
    source.scattering = layer_scattering(range - shifters.water_equivalent);
    source.shifter_z = static_cast<float>(-shifters.middle);
    schedule.layers.push_back(recipe);
    schedule.spots.insert(schedule.spots.end(), layer.spots.begin(), layer.spots.end());
    optics.spot_boxes.push_back(box_around(layer.spots));

    const auto nozzle = static_cast<float>(field.nozzle_distance);
    for (const SpotGaussian& gaussian : layer.gaussians) {
        if (gaussian.weight <= 0) continue;
        source.weight = static_cast<float>(gaussian.weight);
        source.x = sum_of(gaussian.x.drifted(nozzle), shifters.scattering);
        source.y = sum_of(gaussian.y.drifted(nozzle), shifters.scattering);
        const PhaseSpace at_edge{0, 0, (gaussian.x.angle_variance + gaussian.y.angle_variance) / 2};
        source.penumbra = sum_of(at_edge.drifted(static_cast<float>(edge_distance)), shifters.penumbra);

        Source& in_halo = optics.halo_sources.emplace_back(source);
        if (belongs_to_halo(field, source)) {
            in_halo.brings_core = true;
        } else {
            in_halo.extra_variance = square(halo_sigma(0));
            Source& in_core = optics.core_sources.emplace_back(source);
            in_core.longest_detour = longest_detour(source);
            in_core.reach += in_core.longest_detour;
        }
    }
}

}  // namespace

FieldOptics carry_to_patient(const Field& field, Schedule& schedule) {
    FieldOptics optics;
    optics.first_layer = static_cast<int>(schedule.layers.size());
    optics.exit_z = -last_edge_distance(field);
    optics.common_shifter_depth = optics.sharpest_peak = std::numeric_limits<double>::infinity();
    for (const FieldLayer& layer : field.layers) {
        for (const Slab& slab : layer.slabs) optics.exit_z = std::max(optics.exit_z, -slab.distance);
        add_layer(field, layer, schedule, optics);
    }
    std::ranges::stable_sort(optics.core_sources, std::greater{}, &Source::reach);
    std::ranges::stable_sort(optics.halo_sources, std::greater{}, &Source::reach);
    return optics;
}

}  // namespace braggtrace

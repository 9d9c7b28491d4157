#pragma once

// The plain data that the stages work on. Their pointers lead to host or to device memory.

#include <cstddef>

#include "core/physics/depth_dose.hpp"
#include "core/physics/fan.hpp"
#include "core/physics/heterogeneity.hpp"
#include "core/physics/ladder.hpp"
#include "core/physics/scattering.hpp"

namespace braggtrace {

/// The size of the boxes in which the CT is sampled, and the most that they lie apart along a ray, mm.
inline constexpr float sample_size = 1;

/// Each field is calculated on two fans, whose doses add up.
enum class FanKind {
    core,  ///< close rays, for the protons that have only been scattered by the Coulomb force
    halo   ///< distant rays, for all that is wide: nuclear halo, and a spot's faint second Gaussian
};

/// One Gaussian of the spots of one layer, on one fan.
struct Source {
    PhaseSpace x;  ///< without the patient, on the isocentre plane
    PhaseSpace y;
    PhaseSpace penumbra;   ///< displacement since the blocks, likewise
    float extra_variance;  ///< added to the fluence, and taken off the halo's widths, mm²
    float weight;
    int first_spot;
    int spots;
    int layer;             ///< whose tables it reads
    float bins_per_mm;     ///< of those tables
    float longest_detour;  ///< mm
    float reach;  ///< a ray's water-equivalent depth at which its dose has ended, detours included, mm
    LayerScattering scattering;
    bool brings_core;  ///< on a halo fan: it is a faint, wide Gaussian, and not on the core fan too
    float shifter_z;   ///< where the shifter's halo is born, mm
};

/// The rays on which a fan's dose is wanted, counted from its first.
struct Window {
    int column;
    int row;
    int width;
    int height;

    BT_HOST_DEVICE int rays() const { return width * height; }
};

/// From a voxel of the dose grid to its column and row in a window, and its plane.
struct WindowMap {
    struct Axis {
        float first_scale;  ///< of the fan, on its first plane
        float growth;       ///< of that, per plane
        float first;        ///< the window's first ray, in pitches from the beam's axis

        BT_HOST_DEVICE float scale(float plane) const { return first_scale + growth * plane; }
    };

    /// To pitches from the beam's axis, as if the rays were parallel, and the plane.
    AffineMap unscaled;
    Axis x;
    Axis y;

    BT_HOST_DEVICE Point operator()(int i, int j, int k) const {
        const Point p = unscaled({static_cast<float>(i), static_cast<float>(j), static_cast<float>(k)});
        // A voxel near the source is far upstream of the first plane, and only has to stay finite.
        const float plane = at_least(p.z, -1);
        return {quotient(p.x, x.scale(plane)) - x.first, quotient(p.y, y.scale(plane)) - y.first, p.z};
    }
};

struct Fan {
    FanKind kind;
    FanGeometry geometry;
    Window window;
    AffineMap patient_index_from_fan;
    WindowMap window_from_grid;
    int samples_per_step;
    Material sample_weights;  ///< in the mean over a step, with a scenario's scale
    float air_depth;          ///< water-equivalent, from the nozzle to the first plane, mm
    float shifter_depth;  ///< of the shifters that all layers cross, mm; slanting rays cross a little more
    int first_source;     ///< Its sources are in order of falling reach.
    int sources;
    float reach;  ///< the longest of theirs, for the trace, which sees no source
    /// The blocks' shadow, blurred to each of the first rungs of the ladder. There are none without blocks.
    int first_shadow;
    int shadow_rungs;

    BT_HOST_DEVICE std::size_t cells() const {
        return static_cast<std::size_t>(geometry.rays()) * geometry.planes();
    }
    BT_HOST_DEVICE std::size_t cell(int ray, int plane) const {
        return static_cast<std::size_t>(plane) * geometry.rays() + ray;
    }
    BT_HOST_DEVICE std::size_t window_cells() const {
        return static_cast<std::size_t>(window.rays()) * geometry.planes();
    }
    /// A core fan keeps one Deposit for each cell, a halo fan one dose for each rung.
    BT_HOST_DEVICE int deposit_arrays() const { return kind == FanKind::core ? 2 : ladder_rungs; }
};

/// What all fans of a job read.
struct JobView {
    PatientView patient;
    const Source* sources;
    const Spot* spots;
    const float* shadows;
    const Ladder* ladder;
};

/// The layers' tables of one quantity, `depth_bins` entries each.
struct DepthTables {
    float* core;
    HaloDose* halo;

    BT_HOST_DEVICE void store(int layer, int bin, const DepthDose& dose) const {
        core[layer * depth_bins + bin] = dose.core;
        halo[layer * depth_bins + bin] = dose.halo;
    }
};

/// The result of the trace: a RayPoint for each ray and plane.
struct TraceArrays {
    float* depth;
    float* lever;
    float* lever_depth;
    float* mass_moment;  ///< on the nodes only

    static std::size_t floats(const Fan& fan) { return 3 * points(fan) + fan.cell(0, fan.geometry.nodes()); }
    /// `memory` holds `floats(fan)`.
    static TraceArrays within(float* memory, const Fan& fan) {
        return {memory, memory + points(fan), memory + 2 * points(fan), memory + 3 * points(fan)};
    }
    /// The trace goes one plane beyond the cells.
    static std::size_t points(const Fan& fan) { return fan.cell(0, fan.geometry.planes() + 1); }

    BT_HOST_DEVICE float* mass_moments(const Fan& fan, int node) const {
        return mass_moment + fan.cell(0, node);
    }
    BT_HOST_DEVICE RayPoint operator[](std::size_t cell) const {
        return {depth[cell], lever[cell], lever_depth[cell]};
    }
};

/// The slope of values on a plane, over a few millimetres: about as far as protons stray from their ray.
BT_HOST_DEVICE Slope slope_across(const FanGeometry& geometry, const float* plane, int column, int row) {
    constexpr int stride = 2;
    const auto within = [](int index, int count) {
        const int capped = index < count ? index : count - 1;
        return capped > 0 ? capped : 0;
    };
    const auto at = [&](int x, int y) {
        return plane[within(y, geometry.height) * geometry.width + within(x, geometry.width)];
    };
    const float per_mm = quotient(1, 2 * stride * geometry.pitch);
    return {(at(column + stride, row) - at(column - stride, row)) * per_mm,
            (at(column, row + stride) - at(column, row - stride)) * per_mm};
}

}  // namespace braggtrace

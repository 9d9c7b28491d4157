#pragma once

// Stage 6: from a fan's planes to the dose grid.

#include "kernels/stages/views.hpp"

namespace braggtrace {

/// A voxel that lies on the first plane must not hang on rounding, so there is a margin.
BT_HOST_DEVICE bool is_in_window(const Fan& fan, Point place) {
    const float margin_x = at_most(static_cast<float>(fan.window.width - 1) - place.x, place.x);
    const float margin_y = at_most(static_cast<float>(fan.window.height - 1) - place.y, place.y);
    const float margin_z =
        at_most(static_cast<float>(fan.geometry.planes() - 1) - place.z, place.z + 0.0625f);
    return at_most(at_most(margin_x, margin_y), margin_z) >= 0;
}

/// Interpolates a fan's dose. It is linear across the rays. Along them a core fan is cubic (Catmull-Rom),
/// which keeps the height of a Bragg peak with planes a whole sigma apart.
template <FanKind kind>
struct FanStencil {
    static constexpr int planes = kind == FanKind::core ? 4 : 2;

    /// On each plane, the first of the four rays around the place.
    int corners[planes];
    Point fractions;

    /// Safe for any place.
    BT_HOST_DEVICE FanStencil(const Fan& fan, Point place) {
        const Bracket x = bracket(place.x, fan.window.width);
        const Bracket y = bracket(place.y, fan.window.height);
        const Bracket z = bracket(place.z, fan.geometry.planes());
        fractions = {x.fraction, y.fraction, z.fraction};
        corners[0] = (z.lower * fan.window.height + y.lower) * fan.window.width + x.lower;
        corners[1] = corners[0] + fan.window.rays();
        if constexpr (kind == FanKind::core) {
            corners[2] = corners[0] - (z.lower > 0 ? fan.window.rays() : 0);
            corners[3] = corners[1] + (z.lower + 2 < fan.geometry.planes() ? fan.window.rays() : 0);
        }
    }

    /// `pair_at(plane, side)` gives the doses of two neighbouring rays, from a corner or the row behind it.
    template <class PairAt>
    BT_HOST_DEVICE static float interpolate(Point fractions, PairAt pair_at) {
        const auto on_plane = [&](int plane) {
            return mix(pair_at(plane, 0).at(fractions.x), pair_at(plane, 1).at(fractions.x), fractions.y);
        };
        const float near = on_plane(0);
        const float far = on_plane(1);
        float dose = mix(near, far, fractions.z);
        if constexpr (kind == FanKind::core) {
            const float bend = mix(on_plane(2) - 2 * near + far, near - 2 * far + on_plane(3), fractions.z);
            dose = at_least(dose - 0.5f * fractions.z * (1 - fractions.z) * bend, 0);
        }
        return dose;
    }
};

/// Dose-averaged LET. A millionth of a microgray keeps it at zero where there is no dose.
BT_HOST_DEVICE float mean_let(float dose, float dose_times_let) {
    return dose_times_let / (dose + 1e-12f);
}

}  // namespace braggtrace

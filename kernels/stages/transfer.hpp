#pragma once

// Stage 6: from a fan's planes to the dose grid.

#include "kernels/stages/views.hpp"

namespace braggtrace {

/// A voxel's column and row in a fan's window, and its plane.
BT_HOST_DEVICE Point locate_voxel(const Fan& fan, int i, int j, int k) {
    const Point place = fan.geometry.locate(
        fan.fan_from_grid_index({static_cast<float>(i), static_cast<float>(j), static_cast<float>(k)}));
    return {place.x - static_cast<float>(fan.window.column), place.y - static_cast<float>(fan.window.row),
            place.z};
}

/// False for NaN. A voxel that lies on the first plane must not hang on rounding, so there is a margin.
BT_HOST_DEVICE bool is_in_window(const Fan& fan, Point place) {
    return place.x >= 0 && place.x <= static_cast<float>(fan.window.width - 1) && place.y >= 0 &&
           place.y <= static_cast<float>(fan.window.height - 1) && place.z >= -0.0625f &&
           place.z <= static_cast<float>(fan.geometry.planes() - 1);
}

/// Linear across the rays. Along them a core fan is cubic (Catmull-Rom), which keeps the height of a Bragg
/// peak with planes a whole sigma apart. Safe for any place.
template <FanKind kind>
BT_HOST_DEVICE float interpolate_fan(const Fan& fan, const float* dose, Point place) {
    const Window& window = fan.window;
    const int planes = fan.geometry.planes();
    const Bracket x = bracket(place.x, window.width);
    const Bracket y = bracket(place.y, window.height);
    const Bracket z = bracket(place.z, planes);
    const auto on_plane = [&](int plane) {
        const int corner = (plane * window.height + y.lower) * window.width + x.lower;
        return mix(mix(dose[corner], dose[corner + 1], x.fraction),
                   mix(dose[corner + window.width], dose[corner + window.width + 1], x.fraction), y.fraction);
    };
    const float near = on_plane(z.lower);
    const float far = on_plane(z.lower + 1);
    const float linear = mix(near, far, z.fraction);
    if constexpr (kind == FanKind::halo) return linear;

    const float near_bend = on_plane(z.lower > 0 ? z.lower - 1 : 0) - 2 * near + far;
    const float far_bend = near - 2 * far + on_plane(z.lower + 2 < planes ? z.lower + 2 : planes - 1);
    return at_least(linear - 0.5f * z.fraction * (1 - z.fraction) * mix(near_bend, far_bend, z.fraction), 0);
}

/// Dose-averaged LET. A millionth of a microgray keeps it at zero where there is no dose.
BT_HOST_DEVICE float mean_let(float dose, float dose_times_let) {
    return dose_times_let / (dose + 1e-12f);
}

BT_HOST_DEVICE void widen_envelope(float dose, bool is_first, float& lowest, float& highest) {
    lowest = is_first ? dose : at_most(dose, lowest);
    highest = is_first ? dose : at_least(dose, highest);
}

}  // namespace braggtrace

#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <string_view>
#include <type_traits>

#include "core/parallel.hpp"
#include "core/volume.hpp"

// A stack's `heights` are its slices' rising positions along their normal, in mm.

namespace braggtrace {

/// Scanners round positions to as little as a tenth of a millimetre.
inline constexpr double slice_position_tolerance = 0.11;

bool is_evenly_spaced(std::span<const double> heights);

/// The grid from the same first slice to the same last one, at the stack's finest spacing.
Grid finest_grid(const Grid& stack, std::span<const double> heights, std::string_view what);

/// Interpolates linearly between uneven slices. The stack's grid must have their mean step.
template <class T>
Volume<T> resample_evenly(const Volume<T>& stack, std::span<const double> heights, std::string_view what) {
    Volume<T> even(finest_grid(stack.grid, heights, what));
    const std::size_t pixels = stack.grid.offset(0, 0, 1);
    parallel_for(even.grid.size.z(), [&](int k) {
        const double height = std::lerp(heights.front(), heights.back(), k / (even.grid.size.z() - 1.0));
        const auto above = std::upper_bound(heights.begin(), heights.end() - 1, height);
        const auto share = static_cast<float>((height - above[-1]) / (above[0] - above[-1]));
        const T* upper = &stack.values[pixels * (above - heights.begin())];
        const T* lower = upper - pixels;
        T* out = &even(0, 0, k);
        for (std::size_t i = 0; i < pixels; ++i) {
            const float value = lower[i] + share * (upper[i] - lower[i]);
            out[i] = static_cast<T>(std::is_integral_v<T> ? value + std::copysign(0.5f, value) : value);
        }
    });
    return even;
}

}  // namespace braggtrace

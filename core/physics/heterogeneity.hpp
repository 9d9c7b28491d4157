#pragma once

// Protons do not stay on one ray. These three corrections account for where they really were when they met
// the tissue that decided their range. docs/methods.md derives them.

#include "core/physics/numerics.hpp"

namespace braggtrace {

/// A gradient across the beam, per mm.
struct alignas(8) Slope {
    float x;
    float y;

    BT_HOST_DEVICE float dot(Slope other) const { return x * other.x + y * other.y; }
};

/// The share of the scattering in the patient that happens after the heterogeneity, and so mixes the doses
/// of neighbouring rays. `lag` is how far upstream that lies, and `path` how far the protons have come, mm.
BT_HOST_DEVICE float mixing_share(float lag, float path) {
    const float relative = clamped(quotient(lag, path), 0, 1);
    return square(relative) * (3 - 2 * relative);
}

/// The water-equivalent depth that a point's protons have crossed beyond that of its ray, mm.
///
/// Protons at the edge of a diverging layer came from nearer its middle: their mean angle is the covariance
/// of position and angle times the slope of the fluence's logarithm. Tilting a path changes its depth by the
/// angle times the slope of the mass moment.
BT_HOST_DEVICE float detour(Slope covariance, Slope log_fluence, Slope mass_moment) {
    return Slope{covariance.x * log_fluence.x, covariance.y * log_fluence.y}.dot(mass_moment);
}

/// How much wider, in variance, the nuclear halo is than in water at the same water-equivalent depth: by the
/// mean distance that its particles have flown. In water the mass moment is depth²/2.
BT_HOST_DEVICE float halo_stretch(float depth, float mass_moment) {
    // Holds the ratio near 1 over the first centimetre, where there is little halo and air would dominate.
    constexpr float shallow = 10 * 10;
    return square(quotient(2 * mass_moment + shallow, square(depth) + shallow));
}

}  // namespace braggtrace

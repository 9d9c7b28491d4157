#pragma once

namespace braggtrace {

/// Radiation length of water, g/cm².
inline constexpr double water_radiation_length = 36.08;
/// Stopping power of air over that of water, per mm.
inline constexpr float air_stopping_power = 0.00107f;

/// What the transport needs of a material. Both are per mm and relative to water.
struct alignas(8) Material {
    float stopping_power;
    /// Density over mass radiation length.
    float scattering_power;
};

}  // namespace braggtrace

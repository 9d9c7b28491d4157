#pragma once

#include "core/physics/portable.hpp"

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

/// The materials of a CT's codes, in host or device memory. A code beyond them takes the last.
struct MaterialTable {
    const Material* materials;
    int first_code;
    unsigned last;

    BT_HOST_DEVICE Material operator[](int code) const {
        const auto index = static_cast<unsigned>(code - first_code);
        return materials[index < last ? index : last];
    }
};

}  // namespace braggtrace

#pragma once

#include "core/physics/portable.hpp"

namespace braggtrace {

/// A spot on the isocentre plane, in IEC GANTRY axes.
struct Spot {
    float x;        ///< mm
    float y;        ///< mm
    float protons;  ///< over all fractions
};

/// Second moments of position and angle along one axis: the Fermi-Eyges moments.
struct PhaseSpace {
    float position_variance = 0;  ///< mm²
    float covariance = 0;         ///< mm rad
    float angle_variance = 0;     ///< rad²

    /// After a flight of `distance` mm without scattering.
    BT_HOST_DEVICE PhaseSpace drifted(float distance) const {
        return {position_variance + distance * (2 * covariance + distance * angle_variance),
                covariance + distance * angle_variance, angle_variance};
    }
};

}  // namespace braggtrace

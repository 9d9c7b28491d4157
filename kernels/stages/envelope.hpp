#pragma once

// The lowest and highest dose of a voxel over the scenarios so far.

#include "core/physics/numerics.hpp"

namespace braggtrace {

BT_HOST_DEVICE void widen_envelope(float dose, bool is_first, float& lowest, float& highest) {
    lowest = is_first ? dose : at_most(dose, lowest);
    highest = is_first ? dose : at_least(dose, highest);
}

}  // namespace braggtrace

#pragma once

#include <span>
#include <vector>

#include "core/field.hpp"
#include "core/physics/fan.hpp"

namespace braggtrace {

/// Appends the share of each ray's cell that the blocks leave open, blurred to each of the first `rungs`
/// rungs of the variance ladder.
void append_shadows(std::span<const Block> blocks, const FanGeometry& fan, int rungs,
                    std::vector<float>& shadows);

}  // namespace braggtrace

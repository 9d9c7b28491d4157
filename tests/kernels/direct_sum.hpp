#pragma once

#include <functional>
#include <vector>

#include "kernels/stages/views.hpp"

namespace braggtrace::test {

/// Takes a fan and its deposits to the dose on its window's first plane.
using Superposition = std::function<std::vector<float>(const Fan&, const std::vector<float>&)>;

/// Holds a back end's superposition against a sum of Gaussians in double precision, for both kinds of fan,
/// every rung, and windows that are smaller and larger than the rays.
void check_against_direct_sum(const Superposition& superpose);

}  // namespace braggtrace::test

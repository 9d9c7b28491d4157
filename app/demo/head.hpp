#pragma once

#include <cstdint>
#include <vector>

#include "core/structures.hpp"
#include "core/volume.hpp"

// An invented head, made of ellipsoids, with a tumour beside the brainstem.

namespace braggtrace {

/// Its axes are the patient's.
struct Ellipsoid {
    Eigen::Vector3d centre;
    Eigen::Vector3d radii;

    /// How far a point lies outside, mm: exact on the surface and along the axes, and close near them.
    double distance(const Eigen::Vector3d& point) const;
};

Ellipsoid demo_target();
Volume<std::int16_t> demo_ct_numbers();
/// Drawn on the slices of the CT.
std::vector<Structure> demo_structures();

}  // namespace braggtrace

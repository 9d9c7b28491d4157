#pragma once

#include <span>

#include "core/field.hpp"

namespace braggtrace {

/// What the range shifters of a layer do to its protons.
struct ShifterPassage {
    /// Range lost, beyond what the air in their place would take, mm of water.
    double water_equivalent = 0;
    /// Mean distance from the isocentre up to their middles, mm.
    double middle = 0;
    /// Nuclear interactions that they cause, over those in as much water.
    double nuclear_ratio = 1;
    /// Share of the protons that would pass as much water without any nuclear interaction.
    double water_survival = 1;
    /// Their Coulomb scattering on each axis, carried to the isocentre plane.
    PhaseSpace scattering;
    /// The same, but counting displacement only from a given plane on; this blurs the edge of a block there.
    PhaseSpace penumbra;
};

/// Geometric thickness, mm.
double slab_thickness(const Slab& slab);

/// R80 of a layer's protons as they leave its shifters, mm of water; negative if they stop in them.
double range_behind_shifters(const FieldLayer& layer);

/// `range` is the protons' on entering the first slab, and must exceed what the slabs take.
/// `block_distance` is measured from the isocentre upwards.
ShifterPassage pass_shifters(std::span<const Slab> slabs, double range, double block_distance);

}  // namespace braggtrace

#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/patient.hpp"
#include "core/structures.hpp"

namespace braggtrace {

struct Calibration;

struct AppliedOverride {
    std::string structure;
    MaterialOverride material;
    /// Of the whole structure, cm³.
    double volume = 0;
};

struct PreparedPatient {
    Patient patient;
    /// The names of the external contours; none if the CT is used as it is.
    std::vector<std::string> externals;
    /// Those that have an effect, largest first.
    std::vector<AppliedOverride> overrides;
    /// What the user should know, such as that an override misses the CT.
    std::vector<std::string> notes;
};

/// Turns the CT, in place, into the engine's patient. Outside the external contour, if there is one, is air,
/// except for accessories. Overrides replace the CT; where two overlap, the smaller structure wins. Those of
/// accessories, and thin ones, count by their share of a voxel. Only an overriding accessory that reaches
/// beyond the CT has it copied, into a larger volume.
PreparedPatient prepare_patient(Volume<std::int16_t> hu, const Calibration& calibration,
                                std::span<const Structure> structures);

/// Sets a dose or LET to zero outside the external contour. Does nothing if there is none. Voxels that the
/// contour cuts keep their value, or the skin's dose would be interpolated between it and zero.
void zero_outside_external(std::span<const Structure> structures, const Grid& grid, std::span<float> values);

}  // namespace braggtrace

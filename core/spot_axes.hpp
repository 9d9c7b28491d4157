#pragma once

#include <optional>

#include "core/field.hpp"
#include "core/patient.hpp"

namespace braggtrace {

/// Above this CT number, a voxel is taken for part of the patient.
inline constexpr int tissue_hu = -500;

/// Some of a field's spots.
struct SpotShare {
    /// Of the field's protons.
    double share = 0;
    /// Where one of their axes shows the finding, in patient coordinates.
    Eigen::Vector3d example = Eigen::Vector3d::Zero();
};

/// What the axes of a field's spots meet in the CT.
struct AxisSurvey {
    /// The share of the protons whose range ends in their range shifters.
    double stopped_in_shifters = 0;
    /// Spots whose axes miss the CT.
    SpotShare missing;
    /// Spots whose axes enter the CT's box in tissue that may go on outside it.
    SpotShare entering_in_tissue;
    /// Spots whose axes cross tissue upstream of `last_face`, from a sample of them.
    SpotShare in_tissue_too_early;
    /// A point where an axis, within its spot's range, crosses metal that has no override.
    std::optional<Eigen::Vector3d> metal;
};

/// From the isocentre up to the most downstream face of the nozzle, range shifters and blocks, mm.
double last_face(const Field& field);

AxisSurvey survey_spot_axes(const Field& field, const Patient& patient);

}  // namespace braggtrace

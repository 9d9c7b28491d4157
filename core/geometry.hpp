#pragma once

#include <Eigen/Geometry>
#include <optional>
#include <string_view>

namespace braggtrace {

/// Head or feet first; supine, prone, or decubitus on the left or right side.
enum class PatientPosition { hfs, hfp, hfdl, hfdr, ffs, ffp, ffdl, ffdr };

/// The DICOM term, such as "HFS".
std::string_view to_string(PatientPosition position);
/// Nothing for a term that names no lying position.
std::optional<PatientPosition> parse_patient_position(std::string_view term);

/// IEC 61217 angles, in degrees. docs/geometry.md has their axes and order.
struct BeamAngles {
    double gantry = 0;
    double collimator = 0;  ///< Turns the blocks, but not the spots.
    double couch = 0;
    double pitch = 0;
    double roll = 0;
};

/// From IEC GANTRY to DICOM patient coordinates.
Eigen::Isometry3d patient_from_gantry(const BeamAngles& angles, PatientPosition position,
                                      const Eigen::Vector3d& isocentre);

/// From IEC BEAM LIMITING DEVICE to IEC GANTRY axes.
Eigen::Rotation2Dd gantry_from_collimator(const BeamAngles& angles);

}  // namespace braggtrace

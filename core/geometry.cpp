#include "core/geometry.hpp"

#include <algorithm>
#include <array>
#include <numbers>

namespace braggtrace {
namespace {

constexpr std::array<std::string_view, 8> position_terms{"HFS", "HFP", "HFDL", "HFDR",
                                                         "FFS", "FFP", "FFDL", "FFDR"};

double to_radians(double degrees) {
    return degrees * std::numbers::pi / 180;
}

/// Its columns are the table's X, Y (towards the gantry) and Z (up) in patient axes.
Eigen::Matrix3d patient_from_table(PatientPosition position) {
    const Eigen::Vector3d left = Eigen::Vector3d::UnitX();
    const Eigen::Vector3d posterior = Eigen::Vector3d::UnitY();
    const Eigen::Vector3d superior = Eigen::Vector3d::UnitZ();
    // Supine, prone, on the left side, on the right side.
    const std::array<Eigen::Vector3d, 4> upwards{-posterior, posterior, -left, left};

    const Eigen::Vector3d& up = upwards.at(static_cast<std::size_t>(position) % upwards.size());
    const Eigen::Vector3d towards_gantry = (position < PatientPosition::ffs ? 1.0 : -1.0) * superior;
    Eigen::Matrix3d axes;
    axes << towards_gantry.cross(up), towards_gantry, up;
    return axes;
}

}  // namespace

std::string_view to_string(PatientPosition position) {
    return position_terms.at(static_cast<std::size_t>(position));
}

std::optional<PatientPosition> parse_patient_position(std::string_view term) {
    const auto* found = std::ranges::find(position_terms, term);
    if (found == position_terms.end()) return std::nullopt;
    return static_cast<PatientPosition>(found - position_terms.begin());
}

Eigen::Isometry3d patient_from_gantry(const BeamAngles& angles, PatientPosition position,
                                      const Eigen::Vector3d& isocentre) {
    const auto turn = [](double degrees, int axis) -> Eigen::Matrix3d {
        return Eigen::AngleAxisd(to_radians(degrees), Eigen::Vector3d::Unit(axis)).toRotationMatrix();
    };
    Eigen::Isometry3d transform = Eigen::Isometry3d::Identity();
    transform.linear() = patient_from_table(position) * turn(-angles.roll, 1) * turn(-angles.pitch, 0) *
                         turn(-angles.couch, 2) * turn(angles.gantry, 1);
    transform.translation() = isocentre;
    return transform;
}

Eigen::Rotation2Dd gantry_from_collimator(const BeamAngles& angles) {
    return Eigen::Rotation2Dd(to_radians(angles.collimator));
}

}  // namespace braggtrace

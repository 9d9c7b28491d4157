#include "core/geometry.hpp"

#include "tests/support/catch.hpp"

namespace braggtrace {
namespace {

using enum PatientPosition;

double travel_error(const BeamAngles& angles, PatientPosition position, const Eigen::Vector3d& expected) {
    return (-patient_from_gantry(angles, position, Eigen::Vector3d::Zero()).linear().col(2) - expected)
        .norm();
}

}  // namespace

TEST_CASE("Gantry and couch angles follow IEC 61217") {
    CHECK(travel_error({}, hfs, {0, 1, 0}) < 1e-9);
    CHECK(travel_error({.gantry = 90}, hfs, {-1, 0, 0}) < 1e-9);
    CHECK(travel_error({.gantry = 90}, hfp, {1, 0, 0}) < 1e-9);
    CHECK(travel_error({.gantry = 90, .couch = 90}, hfs, {0, 0, 1}) < 1e-9);
    CHECK(travel_error({.gantry = 90, .couch = 270}, ffs, {0, 0, 1}) < 1e-9);
    CHECK(travel_error({.gantry = 30, .couch = 60}, hfs, {-0.25, 0.866, 0.433}) < 1e-3);
    CHECK(travel_error({.gantry = 30, .couch = 60}, hfp, {0.25, -0.866, 0.433}) < 1e-3);
    CHECK(travel_error({.gantry = 30, .couch = 60}, ffs, {0.25, 0.866, -0.433}) < 1e-3);
    CHECK(travel_error({.gantry = 30, .couch = 60}, ffp, {-0.25, -0.866, -0.433}) < 1e-3);
}

TEST_CASE("The table pitches about X, then rolls about its own long axis") {
    // Pitch raises the head, so a beam from above runs towards the feet. Roll lowers the left side.
    CHECK(travel_error({.pitch = 30}, hfs, {0, 0.866, -0.5}) < 1e-3);
    CHECK(travel_error({.roll = 30}, hfs, {0.5, 0.866, 0}) < 1e-3);
    CHECK(travel_error({.pitch = 30, .roll = 90}, hfs, {0.866, 0, -0.5}) < 1e-3);
    CHECK(travel_error({.gantry = 90, .couch = 90, .pitch = 30}, hfs, {0, 0.5, 0.866}) < 1e-3);
}

}  // namespace braggtrace

#include <numbers>
#include <random>

#include "core/analysis/sampling.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scene.hpp"

namespace braggtrace {
namespace {

using test::box_between;
using test::Scene;

Eigen::Map<const Eigen::ArrayXf> voxels_of(const Volume<float>& dose) {
    return {dose.values.data(), std::ssize(dose.values)};
}

/// As a share of the highest expected dose.
float largest_dose_error(const Volume<float>& dose, const Eigen::ArrayXf& expected) {
    REQUIRE(expected.maxCoeff() > 0);
    return (voxels_of(dose) - expected).abs().maxCoeff() / expected.maxCoeff();
}

/// The centre of the top fifth of the dose.
Eigen::Vector3d peak_centre(const Volume<float>& dose) {
    const float threshold = 0.8f * maximum(dose);
    Eigen::Vector3d moment = Eigen::Vector3d::Zero();
    double sum = 0;
    for (std::size_t i = 0; i < dose.values.size(); ++i) {
        if (dose.values[i] <= threshold) continue;
        moment += (dose.values[i] - threshold) * voxel_centre(dose.grid, i);
        sum += dose.values[i] - threshold;
    }
    return moment / sum;
}

class RandomCases {
  public:
    explicit RandomCases(unsigned seed) : generator_(seed) {}

    double between(double lowest, double highest) {
        return std::uniform_real_distribution(lowest, highest)(generator_);
    }
    Eigen::Vector3d point(double reach) {
        return {between(-reach, reach), between(-reach, reach), between(-reach, reach)};
    }

    Beam beam(int number) {
        Beam result = test::one_spot_beam(number);
        result.angles.gantry = between(0, 360);
        result.isocentre = point(10);
        result.layers.assign(2, {});
        for (Layer& layer : result.layers) {
            layer.energy = between(70, 110);
            for (int i = 0; i < 4; ++i) {
                const Eigen::Vector3f place = point(15).cast<float>();
                layer.spots.push_back({place.x(), place.y(), 1.0 / 8});
            }
        }
        return result;
    }

    /// Two beams through lumps of lung and bone.
    void furnish(Scene& scene) {
        scene.plan.beams = {beam(1), beam(2)};
        for (const int hu : {-700, 1000, -700, 1000}) {
            const Eigen::Vector3d centre = point(30);
            scene.fill(box_between(centre.array() - 16, centre.array() + 16), hu);
        }
    }

  private:
    std::mt19937 generator_;
};

}  // namespace

// The spot (20, −10) of 80 MeV peaks 51 mm into water. The box is lopsided, so each face gives its own depth.
// At h mm above the isocentre the spot has drawn in by h / 2200 in X and h / 1900 in Y: 0.3 mm at most.
TEST_CASE("An off-axis spot lands where it should in all eight positions") {
    const auto [term, expected] = GENERATE(table<std::string, Eigen::Vector3d>({
        {"HFS", {4 + 20, -40 + 51, 12 - 10}},
        {"HFP", {4 - 20, 60 - 51, 12 - 10}},
        {"HFDL", {-60 + 51, -8 - 20, 12 - 10}},
        {"HFDR", {48 - 51, -8 + 20, 12 - 10}},
        {"FFS", {4 - 20, -40 + 51, 12 + 10}},
        {"FFP", {4 + 20, 60 - 51, 12 + 10}},
        {"FFDL", {-60 + 51, -8 + 20, 12 + 10}},
        {"FFDR", {48 - 51, -8 - 20, 12 + 10}},
    }));
    Scene scene;
    scene.fill(box_between({-80, -80, -80}, {80, 80, 80}), -1000);
    scene.fill(box_between({-60, -40, -20}, {48, 60, 56}), 0);
    scene.ct.position = term;
    scene.beam().position = parse_patient_position(term);
    scene.beam().isocentre = Eigen::Vector3d(4, -8, 12);
    scene.beam().layers = {{80, {}, {{20, -10, 1}}}};
    const Eigen::Vector3d peak = peak_centre(scene.dose());
    CAPTURE(term, peak.transpose());
    CHECK((peak - expected).norm() < 1.5);
}

TEST_CASE("Dose is linear in meterset and adds over beams") {
    RandomCases random(GENERATE(1, 2));
    Scene scene;
    random.furnish(scene);
    const Volume<float> first = scene.dose({"--grid", "ct", "--beams", "1"});
    const Volume<float> second = scene.dose({"--grid", "ct", "--beams", "2"});
    const auto factor = static_cast<float>(random.between(0.1, 30));
    *scene.plan.beams[1].prescriptions[0].meterset *= factor;
    CHECK(largest_dose_error(scene.dose({"--grid", "ct"}), voxels_of(first) + factor * voxels_of(second)) <
          1e-4);
}

TEST_CASE("Dose does not change when patient and plan are moved and turned together") {
    RandomCases random(GENERATE(3, 4, 5));
    Scene scene;
    random.furnish(scene);
    const Volume<float> before = scene.dose({"--grid", "ct"});

    // The table turns, and the anatomy is turned back on it. For HFS the table's X, Y and Z are x, z and −y.
    const Eigen::Vector3d degrees = random.point(40);
    const Eigen::Vector3d radians = degrees * std::numbers::pi / 180;
    const Eigen::Affine3d motion = Eigen::Translation3d(random.point(500)) *
                                   Eigen::AngleAxisd(-radians[2], Eigen::Vector3d::UnitZ()) *
                                   Eigen::AngleAxisd(-radians[1], Eigen::Vector3d::UnitX()) *
                                   Eigen::AngleAxisd(radians[0], Eigen::Vector3d::UnitY());
    Grid& grid = scene.ct.hu.grid;
    grid = {grid.size, motion * grid.origin, motion.linear() * grid.steps};
    for (Beam& beam : scene.plan.beams) {
        beam.isocentre = motion * *beam.isocentre;
        beam.angles = {beam.angles.gantry, 0, degrees[0], degrees[1], degrees[2]};
    }
    CHECK(largest_dose_error(scene.dose({"--grid", "ct"}), voxels_of(before)) < 1e-3);
}

TEST_CASE("An aperture passes the side that its turned outline shows") {
    Scene scene;
    scene.beam().layers[0].spots = {{0, 25, 0.5}, {0, -25, 0.5}};
    scene.beam().blocks = {{true, 120, {{5, -20}, {50, -20}, {50, 20}, {5, 20}}}};
    scene.edit_plan = [](const DicomItem& plan) {
        test::control_point(plan, 0).put(DCM_BeamLimitingDeviceAngle, 90);
    };
    const Volume<float> dose = scene.dose();
    CHECK(sample_at(dose, {0, -30, -25}) < 0.01 * sample_at(dose, {0, -30, 25}));
}

}  // namespace braggtrace

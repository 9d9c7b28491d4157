#include "core/analysis/regions.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scene.hpp"

namespace braggtrace {

using test::box_between;
using test::Scene;

TEST_CASE("A CT in another frame of reference needs the user's word and a place") {
    Scene scene;
    scene.structures = {test::box_structure(1, "EXTERNAL", box_between({-40, -40, -40}, {40, 40, 40}))};
    CHECK(scene.load().externals.size() == 1);
    CHECK(scene.load({"--structures", "none"}).externals.empty());

    scene.ct.frame_of_reference = new_uid();
    CHECK_THAT(scene.refusal(), contains_text("frame of reference") && contains_text("--other-ct"));
    CHECK_THAT(scene.refusal({"--isocentre", "0,0,0"}), contains_text("--other-ct"));
    CHECK_THAT(scene.refusal({"--other-ct"}), contains_text("--isocentre"));
    CHECK_THAT(
        scene.refusal({"--other-ct", "--shift", "0,0,0", "--structures", scene.folder / "structures.dcm"}),
        contains_text("another frame of reference"));

    scene.beam().isocentre = Eigen::Vector3d(1, 1, 1);
    const Case moved = scene.load({"--other-ct", "--isocenter", "-5", "6", "-7.5"});
    CHECK(moved.fields[0].patient_from_gantry.translation() == Eigen::Vector3d(-5, 6, -7.5));
    CHECK(moved.structures_path.empty());
    CHECK(moved.header.frame_of_reference == scene.ct.frame_of_reference);
    CHECK(scene.load({"--other-ct", "--shift", "-5,6,0"}).plan.beams[0].isocentre ==
          Eigen::Vector3d(-4, 7, 1));

    scene.plan.beams.push_back(test::one_spot_beam(2));
    CHECK_THAT(scene.refusal({"--other-ct", "--isocentre", "0,0,0"}), contains_text("use --shift"));
}

TEST_CASE("The external contour goes by its type in any letter case, and its lack is noted") {
    Scene scene;
    scene.structures = {test::box_structure(1, "External", box_between({-40, -40, -40}, {40, 40, 40}))};
    CHECK(scene.load().externals.size() == 1);
    scene.structures[0].type = "ORGAN";
    CHECK_THAT(scene.load().notes.at(0), contains_text("EXTERNAL"));
}

TEST_CASE("The patient's position is agreed between the plan and the CT") {
    Scene scene;
    scene.ct.position = "FFP";
    CHECK_THAT(scene.refusal(), contains_text("HFS") && contains_text("FFP"));
    CHECK(scene.load({"--other-ct", "--shift", "0,0,0"}).plan.beams[0].position == PatientPosition::ffp);
    scene.beam().position.reset();
    CHECK(scene.load().plan.beams[0].position == PatientPosition::ffp);
    CHECK_THAT(scene.refusal({"--patient-position", "HFS"}), contains_text("only with --other-ct"));
    scene.ct.position = "";
    CHECK_THAT(scene.refusal(), contains_text("--patient-position"));
    CHECK(scene.load({"--patient-position", "hfdl"}).plan.beams[0].position == PatientPosition::hfdl);
}

TEST_CASE("A beam may not enter where the image is cropped") {
    Scene scene;
    scene.fill(box_between({20, -80, -60}, {60, 0, 60}), 0);
    scene.beam().layers[0].spots = {{0, 0, 0.996}, {40, 0, 0.004}};
    CHECK(scene.refusal().empty());
    scene.beam().layers[0].spots = {{0, 0, 0.994}, {40, 0, 0.006}};
    CHECK_THAT(scene.refusal(),
               contains_text("beam 1") && contains_text("cropped") && contains_text("-80.0"));
    CHECK(scene.refusal({"--phantom-fills-ct"}).empty());

    SECTION("outside the external contour is air") {
        scene.structures = {test::box_structure(1, "EXTERNAL", box_between({-60, -60, -60}, {60, 60, 60}))};
    }
    SECTION("a beam may leave through the crop") {
        scene.beam().angles.gantry = 180;
    }
    SECTION("a CT of one value is a phantom") {
        scene.fill(box_between({-80, -80, -80}, {80, 80, 80}), 0);
    }
    CHECK(scene.refusal().empty());
}

TEST_CASE("A couch beyond the CT does not hide that the image is cropped") {
    Scene scene;
    scene.structures = {
        test::box_structure(1, "SUPPORT", test::box_between({-60, -120, -60}, {60, -100, 60}))};
    scene.structures[0].material = MaterialOverride{1, std::nullopt, ""};
    CHECK(scene.load().patient.codes.grid.size.y() == 50);
    scene.fill(test::box_between({-60, -80, -60}, {60, 0, 60}), 0);
    CHECK_THAT(scene.refusal(), contains_text("cropped"));
}

TEST_CASE("A couch across the CT's face is calculated like one within it") {
    const double underside = GENERATE(-79, -80, -81.5, -90);
    Scene scene;
    scene.structures = {
        test::box_structure(1, "SUPPORT", box_between({-100, underside, -80}, {100, -70, 80}))};
    scene.structures[0].material = MaterialOverride{1, std::nullopt, ""};
    const Volume<float> dose = scene.dose({"--grid", "1"});
    const double peak_y = high_dose_centre(dose).y();
    // The peak of 100 MeV lies 76 mm deep in water, and the dose above 80 % of it centres 1 mm before.
    CHECK_THAT(peak_y, WithinAbs(-60 + 75 - (-70 - underside), 1.2));

    SECTION("the patient beside it may still be cropped") {
        scene.fill(box_between({0, -60, -60}, {80, 60, 60}), 0);
        scene.beam().angles.gantry = 90;
    }
    SECTION("so may the couch itself, where the slices end") {
        scene.beam().angles = {.gantry = 90, .couch = 90};
        scene.beam().isocentre = Eigen::Vector3d(0, -74, 0);
    }
    SECTION("without an override, nothing says how it goes on") {
        scene.structures[0].material.reset();
        scene.fill(box_between({-80, -80, -80}, {80, -70, 80}), 0);
    }
    CHECK_THAT(scene.refusal(), contains_text("cropped"));
}

TEST_CASE("Metal within a spot's range needs an override") {
    Scene scene;
    const Eigen::AlignedBox3d screw = box_between({20, 0, 0}, {24, 4, 4});
    scene.fill(screw, 2900);
    CHECK(scene.refusal().empty());
    scene.beam().layers[0].spots = {{0, 0, 0.9999}, {22, 2, 0.0001}};
    CHECK_THAT(scene.refusal(), contains_text("metal") && contains_text("(22.0, 2.0, 2.0)"));
    CHECK(scene.refusal({"--calibration-covers-metal"}).empty());

    SECTION("the range of 80 MeV, 52 mm, ends before it") {
        scene.beam().layers[0].energy = 80;
    }
    SECTION("so does the range behind a shifter") {
        scene.beam().layers[0].shifters = {{"RS_40", "IN", 40, 200}};
    }
    SECTION("an override replaces it") {
        scene.structures = {test::box_structure(1, "ORGAN", box_between({16, -4, -4}, {28, 8, 8}))};
        scene.structures[0].material = {3.2, {}, ""};
    }
    CHECK(scene.refusal().empty());
}

TEST_CASE("Metal is found by an axis that runs between its voxels") {
    Scene scene;
    scene.fill(box_between({-8, -28, -8}, {8, -20, 8}), 3071);
    scene.beam().angles.couch = GENERATE(0, 90, 180, 270);
    CHECK_THAT(scene.refusal(), contains_text("metal"));
}

TEST_CASE("A range shifter or block may lie in the CT's box, but not in the patient") {
    Scene scene;
    scene.beam().layers[0].shifters = {{"RS_40", "IN", 40, 60}};
    CHECK(scene.refusal().empty());
    scene.beam().blocks = {{true, 50, {{30, 0}, {-10, 10}, {-10, -10}}}};
    CHECK_THAT(scene.refusal(), contains_text("inside the patient"));
    scene.beam().blocks.clear();
    CHECK_THAT(scene.refusal({"--shift", "0,10,0"}), contains_text("inside the patient"));
}

TEST_CASE("A layer that stops in its range shifter is noted") {
    Scene scene;
    scene.beam().layers[0].shifters = {{"RS_40", "IN", 70, 200}};
    CHECK_THAT(scene.load().notes.back(), !contains_text("stops"));
    scene.beam().layers[0].shifters = {{"RS_40", "IN", 80, 200}};
    CHECK_THAT(scene.load().notes.back(), contains_text("100 % of beam 1") && contains_text("stops"));
}

TEST_CASE("A bolus needs its material, and counts only for the beams that name it") {
    Scene scene;
    scene.beam().bolus_rois = {4};
    CHECK_THAT(scene.refusal(), contains_text("bolus (ROI 4)"));
    scene.structures = {test::box_structure(4, "BOLUS", box_between({-40, -68, -40}, {40, -60, 40}))};
    CHECK_THAT(scene.refusal(), contains_text("bolus (ROI 4)"));
    scene.structures[0].material = {1.1, {}, ""};
    scene.plan.beams.push_back(test::one_spot_beam(2));
    CHECK_THAT(scene.refusal(), contains_text("--beams"));
    CHECK(scene.load({"--beams", "1"}).overrides.size() == 1);
    CHECK(scene.load({"--beams", "2"}).overrides.empty());
    scene.beam().bolus_rois.clear();
    CHECK_THAT(scene.load().notes.back(), contains_text("No beam names the bolus"));
}

TEST_CASE("Beams are chosen by name or number, and machines are bound by name") {
    Scene scene;
    scene.plan.beams = {test::one_spot_beam(1), test::one_spot_beam(2), test::one_spot_beam(3)};
    CHECK(scene.load({"--beams", "field 3", "1"}).header.beam_numbers() == std::set{1, 3});
    CHECK(scene.load({"--beams", "Field 2,Field 3"}).header.beam_numbers() == std::set{2, 3});
    CHECK(scene.load({"--beams", "1,2,3"}).header.summation == "PLAN");
    CHECK_THAT(scene.refusal({"--beams", "4"}), contains_text("beam 3 \"Field 3\""));

    scene.plan.beams[1].machine_name = "Room 2";
    const std::string other = scene.folder.write("other.txt",
                                                 "Nozzle exit to Isocenter distance 400\nSMX to Isocenter "
                                                 "distance 2200\nSMY to Isocenter distance 1900\n"
                                                 "100 100 1 5e6 1 3 0.004 0 3 0.004 0 0 0 0 0 0 0 0\n");
    CHECK_THAT(scene.refusal({"--machine", "Room 1=generic"}), contains_text("Room 2=FILE"));
    CHECK_THAT(scene.refusal({"--machine", "generic", "--machine", "Room 2=" + other}),
               contains_text("clashes"));
    const Case loaded = scene.load({"--machine", "Room 1=generic", "--machine", "Room 2=" + other});
    CHECK(test::total_protons(loaded.fields[1]) == Approx(1e8));
    CHECK(loaded.fields[2].nozzle_distance == 450);
}

}  // namespace braggtrace

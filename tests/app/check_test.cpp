#include "app/run_record.hpp"
#include "core/analysis/sampling.hpp"
#include "io/plan_writer.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/images.hpp"
#include "tests/support/program.hpp"
#include "tests/support/scene.hpp"

namespace braggtrace::test {
namespace {

/// Two opposed beams and a target, as a planning system would export them.
struct CheckedScene : Scene {
    Outcome outcome;

    CheckedScene() {
        plan.beams.push_back(one_spot_beam(2));
        plan.beams.back().angles.gantry = 180;
        structures = {box_structure(1, "PTV", box_between({-8, -8, -8}, {8, 8, 8}))};
    }

    /// Writes our own dose, times `factor`, as another program's.
    void export_dose(const std::string& name, const std::vector<std::string>& options, double factor,
                     const std::function<void(DoseHeader&)>& edit = {}) const {
        Volume<float> gray = dose(options);
        scale(gray, factor);
        DoseHeader header = load(options).header;
        if (edit) edit(header);
        std::filesystem::create_directories(folder / "doses");
        write_rt_dose(folder / "doses" / name, gray.grid, gray.values, header);
        edit_dicom(folder / "doses" / name,
                   [](const DicomItem& file) { file.put(DCM_Manufacturer, "Another"); });
    }

    /// Returns report.json, or null if the export is refused.
    Json check(std::vector<std::string> words = {}) {
        arguments();
        words.insert(words.begin(), {"check", folder.path(), "--machine", "generic", "--calibration",
                                     "generic", "--backend", "cpu", "-o", folder / "out"});
        outcome = run_braggtrace(words);
        return outcome.exit_code > 1 ? Json() : Json::parse(read_file(folder / "out/report.json"));
    }
};

}  // namespace

TEST_CASE("a dose of beams names each fraction group that it holds, and check reads them") {
    CheckedScene scene;
    scene.plan.beams.push_back(one_spot_beam(3));
    scene.plan.beams[0].prescriptions.push_back({2, 5, 4, {}, {}, ""});
    scene.plan.beams[1].prescriptions[0].fraction_group = 2;
    REQUIRE(run_braggtrace(scene.arguments({"--beams", "1", "2", "--per-beam"})).exit_code == 0);
    using Groups = std::map<int, std::set<int>>;
    const auto groups_of = [&](const char* name) {
        return read_rt_dose(scene.folder / "out" / name).header.group_beams;
    };
    CHECK(groups_of("dose.dcm") == Groups{{1, {1}}, {2, {1, 2}}});
    CHECK(groups_of("dose_beam_1.dcm") == Groups{{1, {1}}, {2, {1}}});
    CHECK(groups_of("dose_beam_2.dcm") == Groups{{2, {2}}});

    scene.export_dose("beam", {"--beams", "1"}, 1);
    CHECK_THAT(scene.check()["doses"][0]["high_dose_difference_percent"].get<double>(), WithinAbs(0, 0.01));
}

TEST_CASE("check finds the dose although references are left out") {
    CheckedScene scene;
    for (Beam& beam : scene.plan.beams) beam.prescriptions[0].fraction_group = 2;
    scene.export_dose("total", {}, 1.2, [](DoseHeader& header) {
        header.summation = "FRACTION";
        header.group_beams.clear();
    });
    const bool names_structures = GENERATE(true, false);
    scene.edit_plan = [=](const DicomItem& plan) {
        plan.remove(DCM_FrameOfReferenceUID);
        if (!names_structures) plan.remove(DCM_ReferencedStructureSetSequence);
    };
    Json report = scene.check();
    CHECK(report["verdict"] == "fail");
    CHECK(report["structures"].size() == 1);
    CHECK_THAT(report["doses"][0]["high_dose_difference_percent"].get<double>(),
               WithinAbs(100 / 1.2 - 100, 0.01));
}

TEST_CASE("check compares the total and each beam, on the planning system's grid") {
    CheckedScene scene;
    scene.export_dose("total", {"--grid", "2.5"}, 1.1,
                      [](DoseHeader& header) { header.type = DoseType::effective; });
    Json report = scene.check();
    CHECK(report["verdict"] == "pass");
    CHECK(report["unit"] == "Gy(RBE)");
    CHECK(report["run"]["grid"]["spacing_mm"][0] == 2.5);
    CHECK(report["structures"][0]["doses"]["braggtrace"]["D95"] ==
          Approx(report["structures"][0]["doses"]["planning system"]["D95"].get<double>()).epsilon(1e-3));

    // Beam 2 for one fraction, from a system that sees 4 mm of the water as air.
    scene.fill(box_between({-60, 56, -60}, {60, 60, 60}), -1000);
    scene.export_dose("beam", {"--grid", "2.5", "--beams", "2"}, 0.5,
                      [](DoseHeader& header) { header.summation = "BEAM_SESSION"; });
    scene.fill(box_between({-60, 56, -60}, {60, 60, 60}), 0);
    report = scene.check();
    CHECK(scene.outcome.exit_code == 1);
    REQUIRE(report["doses"].size() == 2);
    CHECK(report["doses"][0]["passed"] == true);
    CHECK(report["doses"][1]["beam_number"] == 2);
    CHECK_THAT(report["doses"][1]["range_difference_mm"]["median"].get<double>(), WithinAbs(-4, 0.4));
    CHECK_THAT(scene.outcome.output, contains_text("multiplied by 2 for all fractions"));
}

TEST_CASE("check reads BeamDose by the plan's maker, and needs no dose file") {
    CheckedScene scene;
    const double physical = sample_at(scene.dose({"--beams", "1"}), {0, 0, 0}) / 2;
    scene.beam().prescriptions[0].dose_point = Eigen::Vector3d::Zero();
    scene.beam().prescriptions[0].dose = 1.1 * physical;

    scene.plan.manufacturer = "Varian Medical Systems";
    CHECK_THAT(scene.check()["point_doses"][0]["effective"]["difference_percent"].get<double>(),
               WithinAbs(0, 0.01));
    CHECK_THAT(scene.outcome.output, contains_text("PASS") && contains_text("Eclipse"));
    scene.plan.manufacturer = "RaySearch Laboratories";
    CHECK(scene.check()["verdict"] == "fail");
    CHECK(scene.check({"--beam-dose-type", "effective"})["verdict"] == "pass");

    // The folder now holds our own earlier result, which must not pass for the planning system's.
    scene.plan.manufacturer = "Unknown";
    const Json report = scene.check();
    CHECK(report["verdict"] == "no verdict");
    CHECK(report["doses"].empty());
    CHECK_THAT(report["point_doses"][0]["physical"]["difference_percent"].get<double>(),
               WithinAbs(-100 / 11.0, 0.01));
    CHECK(report["point_doses"][0].contains("effective"));
}

TEST_CASE("check leaves the choice among plans and doses to the user") {
    CheckedScene scene;
    Plan other = scene.plan;
    other.label = "Boost";
    other.instance_uid = new_uid();
    scene.export_dose("a", {}, 1, [](DoseHeader& header) { header.plan_uid = "1.2.3"; });
    CHECK(scene.check()["gamma_pass_percent"] == 100);
    CHECK_THAT(scene.outcome.output, contains_text("does not refer to this plan"));

    write_plan(scene.folder / "other.dcm", other, scene.ct.study);
    CHECK(scene.check().is_null());
    CHECK_THAT(scene.outcome.errors,
               contains_text("\"Boost\"") && contains_text("\"Test\"") && contains_text("--rtplan"));
    CHECK(scene.check({"--rtplan", "Test"})["verdict"] == "no verdict");

    scene.export_dose("a", {}, 1);
    scene.export_dose("b", {}, 1.5);
    CHECK(scene.check({"--rtplan", "other.dcm"})["verdict"] == "no verdict");
    CHECK(scene.check({"--rtplan", "Test"}).is_null());
    CHECK(scene.check({"--rtplan", "Test", "--dose", scene.folder / "doses/b"})["verdict"] == "fail");
}

TEST_CASE("The report opens and prints in Chromium, and names stay text") {
    CheckedScene scene;
    scene.structures[0].name = "=1+1\"<script>a</script>";
    scene.beam().name = "<img src=x>";
    scene.plan.label = "</title><b>";
    scene.ct.study.patient_name = "<iframe>";
    scene.export_dose("total", {}, 1.5);
    REQUIRE(scene.check()["verdict"] == "fail");
    for (const char* name : {"dvh.csv", "structures.csv"}) {
        CHECK_THAT(read_file(scene.folder / "out" / name), contains_text("\"'=1+1\"\"<script>"));
    }

    // No name resolves, so a page that needed the network would show it.
    const Outcome browser =
        run({"chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
             "--host-resolver-rules=MAP * ~NOTFOUND", "--enable-logging=stderr",
             "--user-data-dir=" + (scene.folder / "browser").string(), "--dump-dom",
             "--print-to-pdf=" + (scene.folder / "report.pdf").string(),
             "file://" + (scene.folder / "out/report.html").string()});
    REQUIRE(browser.exit_code == 0);
    CHECK_THAT(browser.errors, !contains_text("CONSOLE"));
    const auto count = [](const std::string& text, const std::string& part) {
        int found = 0;
        for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++found;
        return found;
    };
    const std::string& page = browser.output;
    CHECK(count(page, "<body>\n<header class=\"fail\"><h1>Plan check: FAIL</h1>") == 1);
    CHECK(count(page, "mm mm") == 0);
    CHECK(count(page, "&lt;img src=x&gt;") > 0);
    CHECK(count(page, "<script") + count(page, "<img") + count(page, "<iframe") == 0);
    CHECK(count(page, "href=\"") == count(page, "href=\"#") + count(page, "href=\"data:image/png"));
    // A picture that the browser could not decode would be missing here.
    CHECK(count(read_file(scene.folder / "report.pdf"), "/Width 480") >= 18);
}

TEST_CASE("The demo's plan covers its target evenly, and its report says what it is") {
    const ScratchFolder folder;
    const Outcome outcome = run_braggtrace({"demo", "--backend", "cpu", "-o", folder.path()});
    REQUIRE(outcome.exit_code == 0);
    CHECK_THAT(outcome.output, contains_text("Back end     cpu"));
    const Json target =
        Json::parse(read_file(folder / "report.json"))["structures"][0]["doses"]["braggtrace"];
    CHECK(target["D98"] > 0.95 * 54);
    CHECK(target["D2"] < 1.05 * 54);
    CHECK(read_file(folder / "report.html").find("not a validation") != std::string::npos);
}

TEST_CASE("check reads the BeamDose of the real exports rightly", "[shared]") {
    const auto check = [](const std::filesystem::path& patient, const std::string& calibration) {
        const ScratchFolder out;
        CHECK(run_braggtrace({"check", patient, "--machine", shared_folder() / "machines/probeam.txt",
                              "--calibration", shared_folder() / "calibrations" / calibration, "-o",
                              out.path()})
                  .exit_code == 0);
        return Json::parse(read_file(out / "report.json"))["point_doses"].back();
    };
    const Json eclipse = check(shared_cases("head_phantom") / "head_phantom", "patient.csv");
    CHECK_THAT(eclipse["planned"].get<double>(), WithinAbs(1.728, 0.001));
    CHECK(eclipse["planned_unit"] == "Gy(RBE)");
    CHECK(check(shared_cases("phantoms") / "solid_water", "phantom.csv")["planned_unit"] == "Gy");
}

}  // namespace braggtrace::test

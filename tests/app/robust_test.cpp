#include <algorithm>
#include <set>

#include "app/robust/scenarios.hpp"
#include "app/run_record.hpp"
#include "core/analysis/sampling.hpp"
#include "io/itk_volume.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/images.hpp"
#include "tests/support/program.hpp"
#include "tests/support/scene.hpp"

namespace braggtrace::test {
namespace {

Outcome run_on_scene(const std::string& command, const Scene& scene,
                     const std::vector<std::string>& options) {
    std::vector<std::string> words = scene.arguments(options);
    words.insert(words.begin(), {command, "--backend", "cpu"});
    return run_braggtrace(words);
}

}  // namespace

TEST_CASE("robust refuses a bad option as bad input") {
    const Outcome outcome = run_on_scene("robust", Scene(), {"--range", "0.035"});
    CHECK(outcome.exit_code == 2);
    CHECK_THAT(outcome.errors, contains_text("write 3.5"));
}

TEST_CASE("The usual scenarios have shifts of one length, and none is there twice") {
    for (const auto& [list, count, shifted] : {std::tuple(usual_21_scenarios(3, 3.5), 21, 18),
                                               {usual_28_scenarios(3, 3.5), 28, 28},
                                               {usual_21_scenarios(0, 3.5), 3, 0},
                                               {usual_21_scenarios(3, 0), 7, 6}}) {
        CHECK(std::ssize(std::set(list.names.begin(), list.names.end())) == count);
        CHECK(std::ssize(list.errors) == count);
        CHECK(std::ranges::count_if(list.errors, [](const Scenario& error) {
                  return error.isocentre_shift.norm() == Approx(3);
              }) == shifted);
    }
}

TEST_CASE("Scenario lists are read as spreadsheets save them") {
    for (const char* text : {"x,y,z,stopping_power_percent\n1.5,0,-2,3.5\n",
                             "My errors\n\nSPR (%);Shift X (mm);Shift Y (mm);Shift Z "
                             "(mm);Name\r\n+3,5%;1,5;0;-2;\r\n;;;;\r\n"}) {
        const ScenarioList list = parse_scenarios(text);
        REQUIRE(list.names == std::vector<std::string>{"x +1.5 mm, z -2 mm, SPR +3.5 %"});
        CHECK(list.errors[0].isocentre_shift == Eigen::Vector3d(1.5, 0, -2));
        CHECK(list.errors[0].stopping_power_scale == Approx(1.035));
    }
    const auto refusal = [](const char* text) { return refusal_of([&] { parse_scenarios(text); }); };
    CHECK_THAT(refusal("x,y,z,range\n0,0,0,3\n"), contains_text("shorter range"));
    CHECK(refusal("x,y,z,spr_percent,remarks\n0,0,0,3,ask again\n").empty());
    CHECK_THAT(refusal("x,y,z,spr_percent,roll\n0,0,0,3,2\n"), contains_text("roll"));
    CHECK_THAT(refusal("name,x,y,z,spr_percent\nTotal,0,0,0,3\n"), contains_text("totals"));
    CHECK_THAT(refusal("0,0,0,3\n"), contains_text("header"));
    CHECK_THAT(refusal("x,y,z,spr_percent\n0,0,0\n"), contains_text("line 2"));
    CHECK_THAT(refusal("x,y,z,spr_percent\n1,5,0,0,3\n"), contains_text("decimal commas"));
}

TEST_CASE("robust writes the envelope of plain doses, and names the worst scenario") {
    Scene scene;
    scene.structures = {box_structure(1, "PTV", box_between({-4, 8, -4}, {4, 16, 4})),
                        box_structure(2, "ORGAN", box_between({8, -20, -4}, {16, 0, 4})),
                        box_structure(3, "EXTERNAL", box_between({-20, -60, -60}, {60, 60, 60}))};
    const std::string water = scene.folder.write("water.csv", "HU,SPR,density\n-1000,0,0\n0,1,1\n");
    const std::string denser = scene.folder.write("denser.csv", "HU,SPR,density\n-1000,0,0\n0,1.05,1\n");
    const std::string list =
        scene.folder.write("list.csv", "name,x,y,z,spr_percent\nleft,3,0,0,0\nshort,0,0,0,5\n");
    const Volume<float> left = scene.dose({"--calibration", water, "--shift", "3,0,0"});
    const Volume<float> shorter = scene.dose({"--calibration", denser});
    REQUIRE(run_on_scene("robust", scene, {"--calibration", water, "--scenarios", list, "--format", "mha"})
                .exit_code == 0);

    const auto values = [](const Volume<float>& dose) {
        return Eigen::ArrayXf::Map(dose.values.data(), std::ssize(dose.values));
    };
    const Volume<float> lowest = read_itk_volume(scene.folder / "out/dose_min.mha");
    const Volume<float> highest = read_itk_volume(scene.folder / "out/dose_max.mha");
    CHECK((values(lowest) - values(left).min(values(shorter))).abs().maxCoeff() < 1e-3 * maximum(left));
    CHECK((values(highest) - values(left).max(values(shorter))).abs().maxCoeff() < 1e-3 * maximum(left));
    const Json structures = Json::parse(read_file(scene.folder / "out/report.json"))["structures"];
    CHECK(structures[0]["worst"]["D95"]["scenario"] == "short");
    CHECK(structures[1]["worst"]["mean"]["scenario"] == "left");
    CHECK(structures[1]["worst"]["mean"]["dose"] > structures[1]["doses"]["nominal"]["mean"]);
}

TEST_CASE(
    "--rbe weighs each voxel by its LET, its dose per fraction and the smallest structure's alpha/beta") {
    Scene scene;
    scene.structures = {box_structure(1, "PTV", box_between({-4, 4, -4}, {4, 12, 4})),
                        box_structure(2, "ORGAN", box_between({-20, -20, -20}, {20, 20, 20}))};
    const std::filesystem::path out = scene.folder / "out";
    REQUIRE(run_on_scene("dose", scene,
                         {"--rbe", "McNamara", "--alpha-beta", "3", "ptv 1=10", "ORGAN 2=1,5", "--let"})
                .exit_code == 0);
    const RtDose effective = read_rt_dose(out / "dose_rbe.dcm");
    const Volume<float> physical = read_rt_dose(out / "dose.dcm").gray;
    const Volume<float> let = read_itk_volume(out / "letd.mha");
    for (const auto& [y, alpha_beta] : {std::pair(9, 10.0), {15, 1.5}, {-41, 3.0}}) {
        const Eigen::Vector3d voxel(1, y, 1);
        const double dose = sample_at(physical, voxel);
        CHECK_THAT(sample_at(effective.gray, voxel) / dose,
                   WithinRel(rbe(RbeModel::mcnamara, dose / 2, sample_at(let, voxel), alpha_beta), 1e-3));
    }
    CHECK(effective.header.type == DoseType::effective);
    CHECK_THAT(effective.header.comment, contains_text("mcnamara"));
    CHECK(Json::parse(read_file(out / "run.json"))["rbe"]["structure_alpha_beta_gy"]["ORGAN 2"] == 1.5);

    CHECK_THAT(run_on_scene("dose", scene, {"--rbe", "wedenberg", "--alpha-beta", "CTV=10"}).errors,
               contains_text("\"PTV 1\""));
    scene.beam().prescriptions.push_back(scene.beam().prescriptions[0]);
    scene.beam().prescriptions[1].fraction_group = 2;
    CHECK_THAT(run_on_scene("dose", scene, {"--rbe", "wedenberg"}).errors, contains_text("--fraction-group"));
    REQUIRE(run_on_scene("dose", scene, {"--rbe", "1.1"}).exit_code == 0);
    CHECK(maximum(read_rt_dose(out / "dose_rbe.dcm").gray) == Approx(2.2 * maximum(physical)).epsilon(1e-3));
}

}  // namespace braggtrace::test

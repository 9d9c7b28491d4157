#include "app/command_line.hpp"
#include "app/config_file.hpp"
#include "app/run_record.hpp"
#include "core/analysis/sampling.hpp"
#include "io/itk_volume.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"
#include "tests/support/scene.hpp"

namespace braggtrace {
namespace {

using test::run_braggtrace;
using test::Scene;
using Words = std::vector<std::string>;

Settings dose_settings(const Words& arguments) {
    return parse_command_line(dose_command(), arguments);
}

}  // namespace

TEST_CASE("dose writes its results, and leaves none of an earlier run's") {
    Scene scene;
    scene.plan.beams.push_back(test::one_spot_beam(5));
    scene.ct.study.character_set = "ISO_IR 100";
    scene.ct.study.patient_name = "M\xFCller^J\xF6rg";
    const std::filesystem::path out = scene.folder / "out";
    const test::Outcome outcome =
        run_braggtrace(scene.arguments({"--per_beam", "--let", "--backend", "cpu"}));
    REQUIRE(outcome.exit_code == 0);
    CHECK_THAT(outcome.output, contains_text("\"Room 1\" = generic") && contains_text("No structure set"));
    CHECK(test::list_folder(out) ==
          Words{"dose.dcm", "dose_beam_1.dcm", "dose_beam_5.dcm", "letd.mha", "run.json"});
    const RtDose total = read_rt_dose(out / "dose.dcm");
    const RtDose beam = read_rt_dose(out / "dose_beam_5.dcm");
    CHECK(total.header.plan_uid == scene.plan.instance_uid);
    CHECK(total.header.study.patient_name == scene.ct.study.patient_name);
    CHECK(beam.header.beam_numbers() == std::set{5});
    CHECK(maximum(total.gray) == Approx(2 * maximum(beam.gray)).epsilon(1e-3));
    const Json record = Json::parse(test::read_file(out / "run.json"));
    CHECK(record["backend"] == "cpu");
    CHECK(record["inputs"]["structures"].is_null());

    const std::string earlier = test::read_file(out / "dose.dcm");
    CHECK(run_braggtrace(scene.arguments({"--beams", "9"})).exit_code == exit_bad_input);
    CHECK(run_braggtrace(scene.arguments({"--grid", out / "dose.dcm"})).exit_code == exit_bad_input);
    CHECK(run_braggtrace(scene.arguments({"--backend", "cuda", "--gpu-id", "999"})).exit_code ==
          exit_system_failure);
    CHECK((test::read_file(out / "dose.dcm") == earlier));

    REQUIRE(run_braggtrace(scene.arguments({"--format", "nrrd", "--per-beam", "--threads", "1"})).exit_code ==
            0);
    CHECK(test::list_folder(out) == Words{"dose.nrrd", "dose_beam_1.nrrd", "dose_beam_5.nrrd", "run.json"});
    CHECK(maximum(read_itk_volume(out / "dose.nrrd")) == Approx(maximum(total.gray)).epsilon(1e-3));
}

TEST_CASE("inspect lists a plan's beams, also those that cannot be calculated") {
    Scene scene;
    scene.edit_plan = [](const DicomItem& plan) { test::first_beam(plan).put(DCM_NumberOfWedges, 1); };
    CHECK(run_braggtrace(scene.arguments()).exit_code == exit_bad_input);
    CHECK(!std::filesystem::exists(scene.folder / "out"));

    const Json beam =
        Json::parse(run_braggtrace({"inspect", scene.folder / "plan.dcm", "--json"}).output)["beams"].at(0);
    CHECK(beam["number"] == 1);
    CHECK(beam["name"] == "Field 1");
    CHECK(beam["layers"] == 1);
    CHECK(beam["spots"] == 1);
    CHECK(beam["meterset"] == 10);
    CHECK_THAT(run_braggtrace({"inspect", scene.folder.path()}).output,
               contains_text("has a wedge") && contains_text("40 x 40 x 40"));
    CHECK(Json::parse(run_braggtrace({"inspect", "gpu", "--json"}).output).contains("gpus"));
}

TEST_CASE("Help and version succeed, and bad usage does not") {
    CHECK_THAT(run_braggtrace({"--version"}).output, contains_text(std::string(program_version())));
    CHECK_THAT(run_braggtrace({"dose", "--help"}).output, contains_text("--rtplan"));
    CHECK(run_braggtrace({"--help"}).exit_code == exit_done);
    CHECK(run_braggtrace({}).exit_code == exit_bad_input);
    CHECK(run_braggtrace({"dos"}).exit_code == exit_bad_input);
}

TEST_CASE("A slip on the command line is named") {
    const auto [arguments, cause] = GENERATE(table<Words, std::string>({
        {{"--machin", "x"}, "did you mean --machine"},
        {{"--machine", "generic"}, "never assumed"},
        {{"--rtplan", "my", "plan.dcm"}, "quote a path"},
        {{"--rtplan", "--let"}, "rtplan"},
        {{"--rtplan", ""}, "empty"},
        {{"--grid", "2", "--grid", "3"}, "twice"},
        {{"--machine", "generic", "--calibration", "generic", "--grid", "-2"}, "--grid"},
        {{"--machine", "generic", "--calibration", "generic", "--grid", "nan"}, "--grid"},
        {{"--machine", "generic", "--calibration", "generic", "--shift", "1,2"}, "X,Y,Z"},
        {{"--machine", "generic", "--calibration", "generic", "--fractions", "2.5"}, "whole number"},
    }));
    CHECK_THROWS_WITH(read_case_options(dose_settings(arguments)), contains_text(cause));
}

TEST_CASE("An option with several values leaves a command its operands") {
    const Command command{"try", {"A", "B"}, "", case_options()};
    const Settings settings = parse_command_line(command, Words{"a", "--beams", "1", "2", "b"});
    CHECK(settings.operands == Words{"a", "b"});
    CHECK(settings.texts("beams") == Words{"1", "2"});
}

TEST_CASE("A config file reads the same however it was saved, and yields to the command line") {
    const std::string text = GENERATE(
        "machine = A=a.txt\nmachine = B=b 2.txt\ngrid = 2.5\nper-beam = true\ncalibration = generic\n",
        "Our clinic\r\n\r\nOption;Value\r\nMACHINE;A=a.txt;B=b 2.txt\r\nGrid;2,5;\r\nPer "
        "Beam;Yes\r\ncalibration;Generic\r\njson;no\r\n",
        "[dose]\n; rooms\nmachine = [\"A=a.txt\", \"B=b 2.txt\"]\ngrid: 2.5 # mm\nper_beam\n--calibration "
        "generic");
    CAPTURE(text);
    const test::ScratchFolder folder;
    const std::string file = folder.write("clinic ü.ini", text);
    const Settings settings = dose_settings({"--config_file", file});
    const CaseOptions options = read_case_options(settings);
    CHECK(options.machines.at("A") == folder / "a.txt");
    CHECK(options.machines.at("B") == folder / "b 2.txt");
    CHECK(options.calibration == "generic");
    CHECK(options.grid_spacing == 2.5);
    CHECK(settings.flag("per-beam"));
    CHECK(read_case_options(dose_settings({"--config-file", file, "--machine", "m"})).machines.size() == 1);
}

TEST_CASE("A slip in a config file is named") {
    const auto [text, cause] = GENERATE(table<std::string, std::string>({
        {"fraction = 3", "did you mean --fractions"},
        {"fractons;3", "did you mean --fractions"},
        {"fractions 3", "option = value"},
        {"fractions = 3\ncolour: red", "line 2"},
        {"fractions =", "no value"},
        {"fractions = 3\nfractions = 4", "twice"},
    }));
    CHECK_THROWS_WITH(parse_config(text, case_options(), ""), contains_text(cause));
}

}  // namespace braggtrace

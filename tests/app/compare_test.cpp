#include "app/comparison.hpp"
#include "io/itk_volume.hpp"
#include "tests/core/analysis/dose_shapes.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"
#include "tests/support/scene.hpp"

namespace braggtrace::test {
namespace {

/// A dome of `gray` in the middle, as an RT Dose.
void write_dome(const std::filesystem::path& path, const Grid& grid, double gray,
                const DoseHeader& header = {}) {
    const auto dome =
        dose_of(grid, [&](const Eigen::Vector3d& p) { return gray * std::exp(-p.squaredNorm() / 2000); });
    write_rt_dose(path, grid, dome.values, header);
}

}  // namespace

TEST_CASE("Gamma criteria are read as people write them") {
    for (const char* text : {"2.5%/2mm", "2,5 % / 2 MM", "2mm/2.5%", "2.5/2", "2.5%/2mm global"}) {
        CHECK(describe(parse_criterion(text)) == "2.5%/2mm global");
    }
    CHECK(parse_criterion("1%/1mm:local").local);
    for (const char* text : {"3%", "0%/2mm", "3%/-2mm", "3%/2cm", "3mm/2mm", "3%/200mm", "nan/2", ""}) {
        CHECK_THROWS_AS(parse_criterion(text), InputError);
    }
}

TEST_CASE("A percentage may have its sign, and a fraction of 1 does not pass for one") {
    const auto tolerance = [](const char* text) {
        Settings settings;
        settings.add({"tolerance", "PERCENT", ""}, text);
        return read_tolerances(settings).pass_percent;
    };
    CHECK(tolerance("90") == 90);
    CHECK(tolerance("97,5 %") == 97.5);
    CHECK(tolerance("0.5%") == 0.5);
    CHECK_THROWS_WITH(tolerance("0.95"), contains_text("write 95"));
}

TEST_CASE("compare judges every criterion, on any grid and format") {
    const ScratchFolder folder;
    const std::string reference = folder / "reference.dcm";
    const std::string evaluated = folder / "evaluated.dcm";
    write_dome(reference, centred_grid(10, 3), 2);
    write_dome(evaluated, centred_grid(30, 2, oblique_turn()), 2.04);

    CHECK(run_braggtrace({"compare", reference, evaluated}).exit_code == 0);
    CHECK(run_braggtrace({"compare", reference, evaluated, "--gamma", "1%/0.1mm", "--tolerance", "0"})
              .exit_code == 0);
    const Outcome both = run_braggtrace({"compare", "--gamma", "3%/2mm,1%/0.1mm", reference, evaluated,
                                         "--json", "--gamma-volume", folder / "gamma.mha"});
    CHECK(both.exit_code == 1);
    const Json json = Json::parse(both.output);
    CHECK(json["gamma_pass_percent"] == 100);
    CHECK(json["gamma"][1]["pass_percent"] < 50);
    CHECK(json["gamma"][1]["points"] == json["gamma"][0]["points"]);
    CHECK_THAT(json["high_dose_difference_percent"].get<double>(), WithinAbs(2, 0.15));
    CHECK_THAT(maximum(read_itk_volume(folder / "gamma.mha")), WithinAbs(0.6, 0.1));

    const std::string gamma = folder / "gamma.mha";
    CHECK(run_braggtrace({"compare", gamma, gamma}).exit_code == 0);
    CHECK(run_braggtrace({"compare", gamma, reference, "--gamma-volume", gamma}).exit_code == 2);
}

TEST_CASE("compare reconciles effective with physical dose, and one fraction with all") {
    Scene scene;
    const std::string all = scene.folder / "all.dcm";
    const std::string one = scene.folder / "one.dcm";
    DoseHeader header;
    header.plan_uid = scene.plan.instance_uid;
    write_dome(all, centred_grid(10, 3), 4, header);
    header.type = DoseType::effective;
    header.summation = "FRACTION_SESSION";
    write_dome(one, centred_grid(10, 3), 2.2, header);

    CHECK_THAT(run_braggtrace({"compare", all, one}).errors, contains_text("--fractions"));
    CHECK(run_braggtrace({"compare", all, one, "--fractions", "3"}).exit_code == 1);
    scene.arguments();  // writes the plan, with its two fractions
    for (const auto& [reference, evaluated] : {std::pair(all, one), {one, all}}) {
        const Outcome outcome = run_braggtrace({"compare", reference, evaluated, "--gamma", "0.1%/0.1mm"});
        CHECK(outcome.exit_code == 0);
        CHECK_THAT(outcome.output, contains_text("RBE of 1.1") && contains_text("one fraction of 2"));
    }
}

}  // namespace braggtrace::test

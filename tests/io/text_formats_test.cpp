#include <boost/algorithm/string/replace.hpp>

#include "core/structures.hpp"
#include "io/calibration_reader.hpp"
#include "io/machine_reader.hpp"
#include "io/text_table.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"

namespace braggtrace {
namespace {

std::string generic_machine_with(const std::vector<std::pair<std::string, std::string>>& replacements) {
    std::string text = test::read_file(test::source_folder() / "data/generic_machine.txt");
    for (const auto& [from, to] : replacements) boost::replace_all(text, from, to);
    return text;
}

}  // namespace

TEST_CASE("A calibration reads the same however it was saved") {
    const std::string text =
        GENERATE("hu,rsp,density\n-1000,0.001,0.001\n0,1,1\n1000,1.5,1.6\n",
                 "\xEF\xBB\xBFScanner 2, 120 "
                 "kV;;\r\n\r\nHU;RSP;Density\r\n-1000;0,001;0,001\r\n;;\r\n0;1;1\r\n1000;1,5;1,6\r\n",
                 "Tissue\tMass density (g/cm3)\tCT number\tStopping power "
                 "ratio\nair\t0.001\t-1000\t0.001\nwater\t1\t0\t1\nbone\t1.6\t1000\t1.5",
                 "Scanner 2 at 120 kV\nCT number  SPR  density\n1000 1.5\t1.6 # bone\n0 1 1\n−1000 1e-3 "
                 "1E-3\nChecked in May\n",
                 "\"hu\",\"rsp\",\"density\"\r\"-1000\",\"0,001\",\"0,001\"\r0,1,1\r1000,\"1,5\",\"1,6\"\r",
                 "sep=|\nhu|electron density|rsp|density\n-1000|0|0.001|0.001\n0|1|1|1\n1000|1.55|1.5|1.6\n");
    CAPTURE(text);
    const test::ScratchFolder folder;
    const Calibration curve = read_calibration(folder.write("curve.csv", text)).curve;
    REQUIRE(curve.points.size() == 3);
    CHECK(curve.material(350).stopping_power == Approx(1.175));
    CHECK(curve.material(350).scattering_power == Approx(1.21 * 36.08 / 34.2));
    CHECK(curve.material(3000).stopping_power == Approx(1.5));
}

TEST_CASE("A calibration's missing column comes from reference tissues") {
    const CalibrationFile mcsquare =
        parse_calibration("# ====\n# HU\tdensity g/cm3\n# ====\n\n-1050\t0.0001\n0 \t 1.0\n1400 1.92\n");
    CHECK(mcsquare.curve.material(0).stopping_power == Approx(1));
    CHECK(mcsquare.curve.material(1400).stopping_power == Approx(1.714));
    CHECK_THAT(mcsquare.note, contains_text("density"));
    CHECK(parse_calibration("hu,rsp\n-1000,0.001\n0,1\n1400,1.714\n").curve.points.back().density ==
          Approx(1.92));
}

TEST_CASE("An ambiguous or damaged calibration is refused with its cause") {
    const auto [text, cause] = GENERATE(table<std::string, std::string>({
        {"-1000,0.001\n0,1\n", "no header"},
        {"hu,electron density\n-1000,0.001\n0,1\n", "electron density"},
        {"hu,rsp\n-1024,nan\n-1000,0.001\n0,1\n", "line 2"},
        {"hu,rsp\n-1000,0.001\n0,1\n500 1.3\n1000,1.5\n", "line 4"},
        {"hu,rsp\n-1000,0.001\n0,1\n500,1,3\n", "decimal commas"},
        {"hu;rsp\n-1000;0,001\n0;1\n200;1,1\n1.000;1,5\n", "thousands"},
        {"hu,rsp\n0,0.001\n1000,1\n", "must cover air"},
        {"hu,rsp\n-1000,1\n0,1\n", "check its columns"},
        {"hu,density\n-1000,1.2\n0,1000\n", "g/cm³"},
        {"", "no table"},
    }));
    CHECK_THROWS_WITH(parse_calibration(text), contains_text(cause));
}

TEST_CASE("The generic calibration rises, and agrees with Bethe's formula") {
    const Calibration curve = read_calibration("generic").curve;
    CHECK(std::ranges::is_sorted(curve.materials(-1024), {}, &Material::stopping_power));
    CHECK(curve.material(0).stopping_power == 1);
    // Electron density and mean excitation energy, by Bragg's rule from each tissue's composition.
    const auto [hu, electrons, excitation] = GENERATE(table<double, double, double>({
        {-741, 0.258, 75.2},   // lung
        {-70, 0.951, 64.8},    // adipose tissue
        {42, 1.040, 74.6},     // muscle
        {98, 1.083, 78.0},     // cartilage
        {260, 1.150, 78.4},    // spongiosa
        {413, 1.244, 84.6},    // sacrum
        {903, 1.517, 100.1},   // cranium
        {1376, 1.781, 112.0},  // cortical bone
    }));
    CHECK_THAT(curve.material(hu).stopping_power,
               WithinRel(bethe_stopping_power(electrons, excitation), 0.015));
}

TEST_CASE("A machine reads the same however it was saved") {
    const std::string text = GENERATE(
        generic_machine_with({}), generic_machine_with({{" ", ";"}, {".", ","}, {"\n", ";;\r\n\r\n"}}),
        generic_machine_with({{" ", ","}}), generic_machine_with({{" ", " \t "}, {".", ","}}),
        "Room 2, commissioned 3 May\n" + lower_case(generic_machine_with({{"distance\n", "distance = "}})));
    CAPTURE(text);
    const test::ScratchFolder folder;
    const Machine machine = read_machine(folder.write("machine.txt", text));
    CHECK(machine.nozzle_distance == 450);
    CHECK(machine.source_distances == Eigen::Vector2d(2200, 1900));
    REQUIRE(machine.find_shifter("RS_40") != nullptr);
    CHECK(machine.find_shifter("RS_40")->material == ShifterMaterial::pmma);
    CHECK(machine.find_shifter("RS_40")->density == 1.19);
    const MachineEnergy row = machine.at(115);
    CHECK(row.protons_per_mu == Approx((9.4091e7 + 1e8) / 2));
    CHECK(row.gaussians[0].y.sigma == Approx((3.532 + 3.413) / 2));
    CHECK(row.gaussians[1].x.divergence == Approx((0.01620 + 0.01495) / 2));
}

TEST_CASE("A damaged machine file is refused with its cause") {
    const auto [from, to, cause] = GENERATE(table<std::string, std::string, std::string>({
        {"19 energies", "20 energies", "announces 20"},
        {"450.0", "0.45", "distance in mm"},
        {"SMY to", "SMZ to", "SMY"},
        {"RS_material = 64", "RS_material = 12", "RS_material"},
        {"RS_WET", "RS_WED", "rs_wed"},
        {"1.0000e+08", "nan", "ProtonsMU"},
        {"1.0000e+08", "-1e8", "ProtonsMU"},
        {"1.0000e+08 ", "", "17 values for 18 columns"},
        {"0.00498", "4.98", "Divergence1x"},
        {"1.0000e+08 0.97", "1.0000e+08 0.5", "add up to 1"},
        {"\n130.0 130.0", "\n120.0 130.0", "two rows"},
    }));
    CHECK_THROWS_WITH(parse_machine(generic_machine_with({{from, to}})), contains_text(cause));
}

TEST_CASE("Quoted cells keep their separators, quotes and line ends") {
    const std::vector<TextRow> rows = parse_table("name,beams\n\"a, \"\"b\"\"\nc\",1;2\n\n# no row\nd,3;4\n");
    REQUIRE(rows.size() == 3);
    CHECK(rows[1].cells == std::vector<std::string>{"a, \"b\"\nc", "1;2"});
    CHECK(rows[2].line == 6);
}

}  // namespace braggtrace

#include "io/plan_reader.hpp"
#include "io/plan_writer.hpp"
#include "io/text_table.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scene.hpp"

namespace braggtrace {
namespace {

using test::control_point;
using test::first_beam;
using test::Scene;
using test::total_protons;

/// Of the generic machine at 100 MeV.
constexpr double protons_per_mu_at_100 = 8.8018e7;

DicomItem first_metered_beam(const DicomItem& plan) {
    return plan.first_item(DCM_FractionGroupSequence)->first_item(DCM_ReferencedBeamSequence).value();
}

void put_values(const DicomItem& item, const DcmTagKey& tag, const std::vector<double>& values) {
    item.put_numbers(tag, values);
}

}  // namespace

TEST_CASE("Each vendor's plan has its expected layers, spots and metersets", "[shared]") {
    const std::filesystem::path folder = test::shared_cases("plans") / "plans";
    const std::vector<TextRow> rows = parse_table(read_text_file(folder / "expected.csv"));
    REQUIRE(rows.size() > 10);
    for (const TextRow& row : std::span(rows).subspan(1)) {
        CAPTURE(row.cells);
        const Plan plan = read_plan(folder / (row.cells[0] + ".dcm"));
        const auto beam = std::ranges::find(plan.beams, std::stoi(row.cells[1]), &Beam::number);
        REQUIRE(beam != plan.beams.end());
        CHECK(beam->unsupported.empty());
        CHECK(beam->layers.size() == std::stoul(row.cells[2]));
        CHECK(beam->spot_count() == std::stoul(row.cells[3]));
        CHECK(*beam->prescriptions.at(0).meterset == Approx(std::stod(row.cells[4])));
        CHECK((beam->unit == MetersetUnit::protons) == (row.cells[5] == "NP"));
    }
    CHECK_THROWS_WITH(read_plan(folder / "refuse_photon_dicompyler.dcm"), contains_text("photons"));
    CHECK_THROWS_WITH(read_plan(folder / "refuse_eclipse13_no_beams.dcm"),
                      contains_text("no treatment beam"));
}

TEST_CASE("Metersets go by beam number, past set-up beams and whatever the order") {
    Scene scene;
    scene.plan.beams = {test::one_spot_beam(7), test::one_spot_beam(3), test::one_spot_beam(0)};
    scene.plan.beams[1].prescriptions[0].meterset = 30;
    scene.edit_plan = [](const DicomItem& plan) {
        first_beam(plan).put(DCM_TreatmentDeliveryType, "SETUP");
        first_beam(plan).put(DCM_RadiationType, "PHOTON");
        first_beam(plan).remove(DCM_IonControlPointSequence);
    };
    const Case loaded = scene.load();
    REQUIRE(loaded.fields.size() == 2);
    CHECK(loaded.plan.beams[1].number == 3);
    CHECK(total_protons(loaded.fields[0]) == Approx(20 * protons_per_mu_at_100));
    CHECK(total_protons(loaded.fields[1]) == Approx(60 * protons_per_mu_at_100));
}

TEST_CASE("A beam's protons follow from its meterset and fractions") {
    Scene scene;
    std::vector<std::string> options;
    double expected = 20 * protons_per_mu_at_100;
    SECTION("paintings do not multiply") {
        scene.edit_plan = [](const DicomItem& plan) { control_point(plan, 0).put(DCM_NumberOfPaintings, 5); };
    }
    SECTION("a closing control point that repeats the weights delivers nothing") {
        scene.edit_plan = [](const DicomItem& plan) {
            control_point(plan, 1).put(DCM_ScanSpotMetersetWeights, 1);
        };
    }
    SECTION("cumulative weights may be meaningless") {
        scene.edit_plan = [](const DicomItem& plan) {
            control_point(plan, 0).put(DCM_CumulativeMetersetWeight, 9);
        };
    }
    SECTION("a layer may hold more spots than explicit VR can count") {
        scene.beam().layers[0].spots.assign(20'000, {1, 2, 1.0 / 20'000});
    }
    SECTION("NP counts protons") {
        scene.beam().unit = MetersetUnit::protons;
        scene.beam().prescriptions[0].meterset = 3e9;
        expected = 6e9;
    }
    SECTION("rounding in an angle that must be zero does not count") {
        scene.edit_plan = [](const DicomItem& plan) {
            control_point(plan, 0).put(DCM_GantryPitchAngle, 1e-14);
        };
    }
    SECTION("fraction groups add up, or one is chosen") {
        scene.beam().prescriptions.push_back({2, 5, 4, {}, {}, ""});
        CHECK(total_protons(scene.load().fields[0]) == Approx(40 * protons_per_mu_at_100));
        options = {"--fraction-group", "2"};
        CHECK(scene.load(options).header.summation == "FRACTION");
    }
    SECTION("the user gives a missing number of fractions") {
        scene.beam().prescriptions[0].fractions.reset();
        CHECK_THAT(scene.refusal(), contains_text("--fractions"));
        options = {"--fractions", "2"};
    }
    SECTION("the user replaces the number of fractions") {
        options = {"--fractions", "1"};
        expected /= 2;
    }
    CHECK(total_protons(scene.load(options).fields.at(0)) == Approx(expected));
}

TEST_CASE("A range shifter's setting holds until it is changed") {
    Scene scene;
    const Layer shifted{110, {{"RS_40", "IN", 42, 200}}, {{0, 0, 0.25}}};
    const Layer open{100, {}, {{0, 0, 0.25}}};
    scene.beam().layers = {shifted, open, open, shifted};
    scene.edit_plan = [](const DicomItem& plan) {
        for (const int index : {1, 2, 3}) control_point(plan, index).remove(DCM_RangeShifterSettingsSequence);
    };
    const Field field = scene.load().fields.at(0);
    CHECK(field.layers[2].slabs.empty());
    for (const int layer : {0, 1, 3}) {
        REQUIRE(field.layers[layer].slabs.size() == 1);
        CHECK(field.layers[layer].slabs[0].water_equivalent == 42);
        CHECK(field.layers[layer].slabs[0].distance == 200);
        CHECK(field.layers[layer].slabs[0].material == ShifterMaterial::pmma);
    }
}

TEST_CASE("What a plan omits of a range shifter comes from the user or the machine") {
    Scene scene;
    scene.beam().layers[0].shifters = {{"RS_40", "IN", {}, -61.5}};
    PlanShifter& shifter = scene.beam().layers[0].shifters[0];
    const auto slab = [&](const std::vector<std::string>& options) {
        return scene.load(options).fields[0].layers[0].slabs.at(0);
    };
    CHECK_THAT(scene.refusal(), contains_text("--shifter-distance"));
    CHECK(slab({"--shifter-distance", "250"}).distance == 250);
    CHECK(slab({"--shifter-distance", "250"}).water_equivalent == 40);

    shifter = {"RS = 5cm", "IN", {}, 200};
    CHECK_THAT(scene.refusal(), contains_text("--shifter-thickness"));
    CHECK(slab({"--shifter-thickness", "RS = 5cm=57"}).water_equivalent == 57);
    shifter.water_equivalent = 50;
    CHECK(slab({"--shifter-thickness", "57"}).water_equivalent == 50);
    CHECK_THAT(scene.load().notes.front(), contains_text("Lexan"));

    shifter = {"RS_40", "0110", {}, 200};
    CHECK_THAT(scene.refusal(), contains_text("RS_40:0110=MM"));
    CHECK(slab({"--shifter-thickness", "RS_40:0110=12"}).water_equivalent == 12);
    shifter.setting = "";
    CHECK_THAT(scene.refusal(), contains_text("RangeShifterSetting"));
    CHECK(scene.load({"--shifter-thickness", "RS_40=0"}).fields[0].layers[0].slabs.empty());
    shifter.setting = "IN";
    CHECK_THAT(scene.refusal({"--shifter-thickness", "RS_40=0"}), contains_text("no usable"));
    shifter.setting = "0000";
    CHECK(scene.load().fields[0].layers[0].slabs.empty());

    shifter = {"Wedges", "0", 8, 200};
    scene.edit_plan = [](const DicomItem& plan) {
        first_beam(plan).first_item(DCM_RangeShifterSequence)->put(DCM_RangeShifterType, "ANALOG");
    };
    CHECK(slab({}).water_equivalent == 8);
}

TEST_CASE("The collimator angle turns a block, and not the spots") {
    Scene scene;
    scene.beam().layers[0].spots = {{7, 0, 1}};
    scene.beam().blocks = {{true, 200, {{30, 0}, {0, 10}, {0, -10}}}};
    scene.edit_plan = [](const DicomItem& plan) {
        control_point(plan, 0).put(DCM_BeamLimitingDeviceAngle, 90);
        first_beam(plan).first_item(DCM_IonBlockSequence)->put(DCM_BlockMountingPosition, "PATIENT_SIDE");
        first_beam(plan).first_item(DCM_IonBlockSequence)->put(DCM_BlockThickness, 60);
    };
    const Field field = scene.load().fields.at(0);
    CHECK(field.layers[0].spots[0].x == 7);
    CHECK(field.blocks.at(0).outline[0].isApprox(Eigen::Vector2d(0, 30)));
    CHECK(field.blocks[0].distance == 140);
}

TEST_CASE("A beam that is not modelled is refused by name") {
    const auto [tag, value, cause] = GENERATE(table<DcmTagKey, std::string, std::string>({
        {DCM_RadiationType, "ION", "RadiationType"},
        {DCM_ScanMode, "NONE", "passively scattered"},
        {DCM_ModulatedScanModeType, "LINEAR", "scans lines"},
        {DCM_BeamType, "DYNAMIC", "arc"},
        {DCM_PatientSupportType, "CHAIR", "chair"},
        {DCM_NumberOfCompensators, "1", "compensator"},
        {DCM_NumberOfWedges, "1", "wedge"},
        {DCM_NumberOfRangeModulators, "1", "range modulator"},
        {DCM_NumberOfRangeShifters, "1", "range shifter"},
        {DCM_NumberOfBlocks, "1", "block"},
        {DCM_NumberOfBoli, "1", "bolus"},
        {DCM_PrimaryDosimeterUnit, "MINUTE", "PrimaryDosimeterUnit"},
        {DCM_FinalCumulativeMetersetWeight, "2", "FinalCumulativeMetersetWeight"},
        {DCM_VirtualSourceAxisDistances, "1900\\2200", "5 %"},
    }));
    Scene scene;
    scene.edit_plan = [tag = tag, value = value](const DicomItem& plan) { first_beam(plan).put(tag, value); };
    CHECK_THAT(scene.refusal(), contains_text("plan.dcm, beam 1 \"Field 1\"") && contains_text(cause));
}

TEST_CASE("A control point that moves, or holds absurd numbers, is refused by name") {
    const auto [index, tag, values, cause] =
        GENERATE(table<int, DcmTagKey, std::vector<double>, std::string>({
            {1, DCM_GantryAngle, {10}, "GantryAngle changes"},
            {1, DCM_PatientSupportAngle, {10}, "PatientSupportAngle changes"},
            {1, DCM_IsocenterPosition, {0, 0, 5}, "IsocenterPosition changes"},
            {0, DCM_GantryPitchAngle, {5}, "GantryPitchAngle"},
            {0, DCM_TableTopEccentricAngle, {5}, "TableTopEccentricAngle"},
            {0, DCM_GantryAngle, {}, "no GantryAngle"},
            {0, DCM_GantryAngle, {1e9}, "GantryAngle"},
            {0, DCM_IsocenterPosition, {}, "--isocentre"},
            {0, DCM_IsocenterPosition, {0, 1e12, 0}, "IsocenterPosition"},
            {0, DCM_NominalBeamEnergy, {59}, "60 to 240 MeV"},
            {0, DCM_NominalBeamEnergy, {}, "NominalBeamEnergy"},
            {0, DCM_ScanSpotMetersetWeights, {-1}, "ScanSpotMetersetWeights"},
            {0, DCM_ScanSpotMetersetWeights, {NAN}, "NaN"},
            {0, DCM_ScanSpotMetersetWeights, {0}, "no spot with weight"},
            {0, DCM_ScanSpotPositionMap, {0, INFINITY}, "infinite"},
            {0, DCM_ScanSpotPositionMap, {0, 500}, "400 mm"},
            {0, DCM_ScanSpotPositionMap, {0, 0, 1, 1}, "4 coordinates for 1 weights"},
            {0, DCM_NumberOfScanSpotPositions, {2e9}, "NumberOfScanSpotPositions"},
        }));
    Scene scene;
    scene.edit_plan = [index = index, tag = tag, values = values](const DicomItem& plan) {
        put_values(control_point(plan, index), tag, values);
    };
    CHECK_THAT(scene.refusal(), contains_text("plan.dcm, beam 1") && contains_text(cause));
}

TEST_CASE("Other faults of a plan are refused by name") {
    const auto refusal = [](const std::function<void(const DicomItem&)>& edit) {
        Scene scene;
        scene.beam().blocks = {{true, 200, {{30, 0}, {0, 10}, {0, -10}}}};
        scene.edit_plan = edit;
        return scene.refusal();
    };
    const auto with_block = [&](const DcmTagKey& tag, double value) {
        return refusal([&](const DicomItem& plan) {
            first_beam(plan).first_item(DCM_IonBlockSequence)->put(tag, value);
        });
    };
    const auto with_meterset = [&](const DcmTagKey& tag, const char* value) {
        return refusal([&](const DicomItem& plan) { first_metered_beam(plan).put(tag, value); });
    };
    CHECK(refusal({}).empty());
    CHECK_THAT(with_block(DCM_BlockTransmission, 0.1), contains_text("transmits"));
    CHECK_THAT(with_block(DCM_BlockThickness, 3), contains_text("transmits"));
    CHECK_THAT(with_block(DCM_IsocenterToBlockTrayDistance, 0),
               contains_text("IsocenterToBlockTrayDistance"));
    CHECK_THAT(with_meterset(DCM_BeamMeterset, ""), contains_text("no meterset"));
    CHECK_THAT(with_meterset(DCM_BeamMeterset, "-5"), contains_text("BeamMeterset"));
    CHECK_THAT(with_meterset(DCM_BeamMeterset, "1e12"), contains_text("PrimaryDosimeterUnit"));
    CHECK_THAT(with_meterset(DCM_ReferencedBeamNumber, "9"), contains_text("belongs to no beam"));
    CHECK_THAT(
        refusal([](const DicomItem& plan) { first_beam(plan).append(DCM_IonBeamLimitingDeviceSequence); }),
        contains_text("multileaf"));
    CHECK_THAT(
        refusal([](const DicomItem& plan) { plan.append(DCM_IonBeamSequence).put(DCM_BeamNumber, 1); }),
        contains_text("used twice"));
    CHECK_THAT(refusal([](const DicomItem& plan) {
                   for (int i = 0; i < 500; ++i) plan.append(DCM_IonBeamSequence);
               }),
               contains_text("limit of 500"));
}

TEST_CASE("A plan that is cut short anywhere is refused") {
    const Scene scene;
    write_plan(scene.folder / "whole.dcm", scene.plan, scene.ct.study);
    const std::string whole = test::read_file(scene.folder / "whole.dcm");
    // What follows the beams is the reference to the structure set, which a plan may lack.
    const std::size_t end_of_beams = whole.rfind(std::string("\x0c\x30\x60\x00", 4));
    for (std::size_t size = 0; size < end_of_beams; size += 7) {
        CAPTURE(size);
        CHECK_THROWS_AS(read_plan(scene.folder.write("cut.dcm", whole.substr(0, size))), InputError);
    }
}

}  // namespace braggtrace

#include "io/structure_set.hpp"

#include <numbers>

#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/support/images.hpp"

namespace braggtrace::test {
namespace {

/// A body and a ring-shaped target, on disk.
struct StoredStructures {
    ScratchFolder folder;
    std::filesystem::path path = folder / "structures.dcm";
    std::vector<Structure> structures = {
        prism("Body", "EXTERNAL", {rectangle(-50, 50, -40, 40)}, -20, 5, 9),
        prism("Ring", "PTV", {rectangle(-10, 10, -10, 10), rectangle(-5, 5, -5, 5)}, -2.5, 5, 2)};

    void write(const Study& study = {}) {
        structures[1].number = 7;
        write_structure_set(path, {"1.2", "1.3", structures}, study);
    }
    void override_ring(const std::vector<std::pair<std::string, double>>& properties) {
        write();
        edit_dicom(path, [&](const DicomItem& root) {
            for (const auto& [name, value] : properties) {
                const DicomItem item =
                    root.items(DCM_RTROIObservationsSequence)[1].append(DCM_ROIPhysicalPropertiesSequence);
                item.put(DCM_ROIPhysicalProperty, name);
                item.put(DCM_ROIPhysicalPropertyValue, value);
            }
        });
    }
    std::string refusal() const {
        return refusal_of([&] { read_structure_set(path); });
    }
};

}  // namespace

TEST_CASE("structures keep their volume in any plane") {
    StoredStructures stored;
    const double angle = GENERATE(0.0, 0.4, std::numbers::pi / 2, 3.0);
    stored.structures[1].patient_from_planes = Eigen::AngleAxisd(angle, Eigen::Vector3d::UnitX()).matrix();
    stored.write();
    const StructureSet set = read_structure_set(stored.path);
    CHECK(set.frame_of_reference == "1.3");
    REQUIRE(set.structures.size() == 2);
    CHECK_THAT(enclosed_volume(set.structures[0]), WithinRel(100.0 * 80 * 45, 1e-6));
    CHECK_THAT(enclosed_volume(set.structures[1]), WithinRel((400.0 - 100) * 10, 1e-3));
    CHECK(read_structure_set(stored.path, StructureChoice::those_that_change_the_dose).structures.size() ==
          1);
}

TEST_CASE("a contour too long for explicit VR is read whole") {
    StoredStructures stored;
    Outline circle;
    for (int i = 0; i < 5000; ++i)
        circle.emplace_back(Eigen::Rotation2Dd(i * std::numbers::pi / 2500) * Eigen::Vector2d(10, 0));
    stored.structures[1] = prism("Rod", "ORGAN", {circle}, 0, 5, 2);
    stored.write();
    CHECK_THAT(enclosed_volume(read_structure_set(stored.path).structures[1]),
               WithinRel(std::numbers::pi * 1000, 1e-3));
}

TEST_CASE("structure names arrive in UTF-8") {
    StoredStructures stored;
    stored.structures[1].name =
        "R\xFC"
        "ckenmark";
    Study study;
    study.character_set = "ISO_IR 100";
    stored.write(study);
    CHECK(read_structure_set(stored.path).structures[1].name == "Rückenmark");
}

TEST_CASE("names in ISO 2022 sets are decoded") {
    const auto [character_set, bytes, name] = GENERATE(table<std::string, std::string, std::string>(
        {{"\\ISO 2022 IR 87", "\x1b$B;3ED\x1b(B 1", "山田 1"},
         {"ISO 2022 IR 13\\ISO 2022 IR 87", "\x1b$B;3ED\x1b(JA", "山田A"},
         {"\\ISO 2022 IR 87\\ISO 2022 IR 159", "\x1b$(Dl?\x1b(B", "鷗"},
         {"\\ISO 2022 IR 58", "\x1b$)A\xCD\xF5", "王"},
         {"ISO 2022 IR 6\\ISO 2022 IR 149", "\x1b$)C\xC8\xAB", "홍"},
         {"ISO 2022 IR 100", "R\xFC", "Rü"}}));
    const DicomFile file = DicomFile::create("1.2");
    file.root().put(DCM_SpecificCharacterSet, character_set);
    const DicomItem roi = file.root().append(DCM_StructureSetROISequence);
    roi.put(DCM_ROIName, bytes);
    CHECK(roi.text(DCM_ROIName) == name);
}

TEST_CASE("an override gives a stopping power, or is refused") {
    StoredStructures stored;
    const auto stopping_power = [&] {
        return read_structure_set(stored.path).structures[1].material->stopping_power;
    };
    stored.override_ring({{"REL_ELEC_DENSITY", 2}, {"MEAN_EXCI_ENERGY", 75}, {"REL_STOP_RATIO", 1.2}});
    CHECK(stopping_power() == 1.2);
    // Water's stopping number at 100 MeV is 7.844, and doubling the excitation energy takes ln 2 from it.
    stored.override_ring({{"REL_ELEC_DENSITY", 1.7}, {"MEAN_EXCI_ENERGY", 150}});
    CHECK_THAT(stopping_power(), WithinRel(1.7 * (1 - std::numbers::ln2 / 7.844), 1e-4));
    stored.override_ring({{"REL_MASS_DENSITY", 1.7}});
    CHECK_THAT(stored.refusal(), contains_text("\"Ring\"") && contains_text("REL_STOP_RATIO"));
    stored.override_ring({{"REL_STOP_RATIO", -1}});
    CHECK_THAT(stored.refusal(), contains_text("\"Ring\"") && contains_text("outside"));
}

TEST_CASE("RayStation's overrides are read", "[shared]") {
    const StructureSet set =
        read_structure_set(shared_cases("phantoms") / "solid_water/raystation/structures.dcm",
                           StructureChoice::those_that_change_the_dose);
    REQUIRE(set.structures.size() == 2);
    // Electron densities of 0.9915 and 1.1565, at 70.2 and 74 eV.
    CHECK_THAT(set.structures[0].material->stopping_power, WithinAbs(0.9999, 1e-4));
    CHECK_THAT(set.structures[1].material->stopping_power, WithinAbs(1.1585, 1e-4));
}

TEST_CASE("a damaged body contour is refused by name") {
    StoredStructures stored;
    stored.write();
    const std::string data = GENERATE(R"(0\0\0\1\0\0\1\1)", R"(0\0\0\9\0\0\9\nan\0\0\9\0)",
                                      R"(0\0\0\9\0\0\9\1e9\0\0\9\0)", R"(0\0\0\9\0\5\9\9\5\0\9\0)");
    edit_dicom(stored.path, [&](const DicomItem& root) {
        root.first_item(DCM_ROIContourSequence)->first_item(DCM_ContourSequence)->put(DCM_ContourData, data);
    });
    CHECK_THAT(stored.refusal(), contains_text("structures.dcm") && contains_text("\"Body\""));
}

TEST_CASE("a structure set that is cut short anywhere is refused") {
    StoredStructures stored;
    stored.write();
    for (auto size = static_cast<int>(std::filesystem::file_size(stored.path)) - 2; size >= 0; size -= 2) {
        CAPTURE(size);
        std::filesystem::resize_file(stored.path, size);
        REQUIRE_THAT(stored.refusal(), contains_text("structures.dcm"));
    }
}

}  // namespace braggtrace::test

#include <limits>

#include "core/dose_grid.hpp"
#include "io/itk_volume.hpp"
#include "io/rt_dose.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/support/images.hpp"
#include "tests/support/program.hpp"

namespace braggtrace::test {
namespace {

/// Rises linearly in space, so that its value tells a voxel's place.
float sloping_gray(const Grid& grid, int i, int j, int k) {
    return static_cast<float>(
        60 + Eigen::Vector3d(0.3, 0.5, 0.7).dot(grid.patient_from_index() * Eigen::Vector3d(i, j, k)));
}

Volume<float> sloping_dose(const Grid& grid) {
    Volume<float> dose(grid);
    for (int k = 0; k < grid.size.z(); ++k)
        for (int j = 0; j < grid.size.y(); ++j)
            for (int i = 0; i < grid.size.x(); ++i) dose(i, j, k) = sloping_gray(grid, i, j, k);
    return dose;
}

float worst_slope_error(const Volume<float>& dose) {
    const Volume<float> expected = sloping_dose(dose.grid);
    float worst = 0;
    for (std::size_t i = 0; i < dose.values.size(); ++i)
        worst = std::max(worst, std::abs(dose.values[i] - expected.values[i]));
    return worst;
}

Grid turned_grid(double handedness) {
    Grid grid = numbered_ct().hu.grid;
    grid.steps = Eigen::AngleAxisd(0.4, Eigen::Vector3d(3, 1, 2).normalized()) * grid.steps;
    grid.steps.col(2) *= handedness;
    return grid;
}

}  // namespace

TEST_CASE("every format keeps each voxel in its place") {
    const std::string name = GENERATE("dose.dcm", "dose.mha", "dose.nrrd", "dose.nii", "dose.nii.gz");
    const Volume<float> dose = sloping_dose(turned_grid(GENERATE(1, -1)));
    const ScratchFolder scratch;
    std::filesystem::create_directory(scratch / "Größe 1");
    const std::filesystem::path path = scratch / "Größe 1" / name;
    CAPTURE(name);
    if (is_itk_volume(path))
        write_itk_volume(path, dose.grid, dose.values);
    else
        write_rt_dose(path, dose.grid, dose.values, {});
    const auto read = [&] { return is_itk_volume(path) ? read_itk_volume(path) : read_rt_dose(path).gray; };
    CHECK(read().grid.size == dose.grid.size);
    CHECK(worst_slope_error(read()) < 1e-3);
    CHECK(same_grid(read_dose_grid(path), read().grid));

    std::filesystem::resize_file(path, std::filesystem::file_size(path) - 40);
    CHECK_THAT(refusal_of(read), contains_text(name) && contains_text("truncated"));
}

TEST_CASE("a compressed NIfTI file is not mistaken for its namesake") {
    const ScratchFolder folder;
    const Grid grid = numbered_ct().hu.grid;
    write_itk_volume(folder / "ct.nii.gz", grid, Volume<float>(grid, 1).values);
    write_itk_volume(folder / "ct.nii", grid, Volume<float>(grid, 2).values);
    CHECK(read_itk_volume(folder / "ct.nii.gz")(1, 1, 1) == 1);
    CHECK(read_itk_volume(folder / "ct.nii")(1, 1, 1) == 2);
}

TEST_CASE("an RT Dose is valid, and keeps names and references") {
    DoseHeader header;
    header.study.character_set = "\\ISO 2022 IR 87";
    header.study.patient_name = "Yamada^Tarou=\x1b$B;3ED\x1b(B^\x1b$BB@O:\x1b(B";
    header.plan_uid = new_uid();
    header.summation = GENERATE("PLAN", "BEAM");
    if (header.summation == "BEAM") header.group_beams = {{2, {0, 3}}};
    header.type = DoseType::effective;
    const float gray = GENERATE(0.f, 2e-8f);
    const Volume<float> dose(numbered_ct().hu.grid, gray);
    const ScratchFolder folder;
    write_rt_dose(folder / "dose.dcm", dose.grid, dose.values, header);

    const RtDose read = read_rt_dose(folder / "dose.dcm");
    CHECK_THAT(read.gray.values.back(), WithinRel(gray, 1e-5f));
    CHECK(read.header.study.patient_name == header.study.patient_name);
    CHECK(read.header.study.character_set == header.study.character_set);
    CHECK(read.header.plan_uid == header.plan_uid);
    CHECK(read.header.group_beams == header.group_beams);
    CHECK(read.header.type == DoseType::effective);
    CHECK_THAT(run({"dciodvfy", folder / "dose.dcm"}).errors,
               contains_text("RTDose") && !contains_text("Error"));
}

TEST_CASE("an RT Dose's frame offsets may be absolute or uneven") {
    const Volume<float> dose = sloping_dose(numbered_ct().hu.grid);
    const ScratchFolder folder;
    write_rt_dose(folder / "dose.dcm", dose.grid, dose.values, {});
    const auto with_offsets = [&](const char* offsets) {
        edit_dicom(folder / "dose.dcm",
                   [&](const DicomItem& item) { item.put(DCM_GridFrameOffsetVector, offsets); });
        return read_rt_dose(folder / "dose.dcm").gray;
    };
    CHECK(same_grid(with_offsets(R"(-30\-27.5\-25\-22.5\-20\-17.5\-15\-12.5)").grid, dose.grid));
    const Volume<float> falling = with_offsets(R"(0\-1\-2\-3\-4\-6\-8\-10)");
    CHECK(falling.grid.steps(2, 2) == -1);
    CHECK_THAT(falling(1, 2, 7), WithinAbs((dose(1, 2, 5) + dose(1, 2, 6)) / 2, 1e-3));
    CHECK_THAT(refusal_of([&] { with_offsets(R"(0\1\2\3\2\1\0\9)"); }),
               contains_text("GridFrameOffsetVector"));
}

TEST_CASE("a CT may be a MetaImage of any type, but not hold NaN or be huge") {
    const ScratchFolder folder;
    const auto header = [](const std::string& size) {
        return "ObjectType = Image\nNDims = 3\nDimSize = " + size +
               "\nElementType = MET_SHORT\nElementDataFile = LOCAL\n";
    };
    const Ct ct = read_ct(folder.write("ct.mha", header("1 1 2") + std::string("\x30\xF4\x64\x00", 4)));
    CHECK(ct.hu.values == Buffer<std::int16_t>{-1024, 100});
    CHECK_THAT(refusal_of([&] { read_ct(folder.write("huge.mha", header("60000 60000 60000"))); }),
               contains_text("limit"));

    const Volume<float> undefined(ct.hu.grid, std::numeric_limits<float>::quiet_NaN());
    const std::string name = GENERATE("nan.mha", "nan.nrrd", "nan.nii.gz");
    write_itk_volume(folder / name, undefined.grid, undefined.values);
    CHECK_THAT(refusal_of([&] { read_ct(folder / name); }), contains_text("NaN"));
}

TEST_CASE("the default dose grid is centred on the CT's box and covers it") {
    // The box is 10.5 × 12 × 20 mm around (0.5, 16, -21.25).
    const Grid ct = numbered_ct().hu.grid;
    CHECK(same_grid(covering_grid(ct), {{6, 6, 10}, {-4.5, 11, -30.25}, 2 * Eigen::Matrix3d::Identity()}));
    CHECK_THAT(refusal_of([&] { covering_grid(ct, 1e-3); }), contains_text("limit"));
    CHECK_THAT(refusal_of([&] { covering_grid(ct, 0); }), contains_text("positive"));
}

}  // namespace braggtrace::test

#include <dcmtk/dcmdata/dctk.h>

#include <numeric>

#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/support/images.hpp"

namespace braggtrace::test {
namespace {

/// Writes a CT whose slices lie at those heights, and whose CT numbers are ten times the height.
void write_slices_at(const std::vector<double>& heights, const std::filesystem::path& folder) {
    Ct ct = numbered_ct();
    ct.hu = Volume<std::int16_t>(Grid{{2, 2, static_cast<int>(heights.size())}});
    for (int k = 0; k < std::ssize(heights); ++k)
        std::fill_n(&ct.hu(0, 0, k), 4, std::lround(10 * heights[k]));
    write_ct(ct, folder);
    for (int k = 0; k < std::ssize(heights); ++k)
        edit_dicom(slice_file(folder, k), [&](const DicomItem& image) {
            image.put_numbers(DCM_ImagePositionPatient, std::array{0.0, 0.0, heights[k]});
        });
}

/// Joins the slices in a folder into one file, last slice first.
void write_enhanced_ct(const Ct& ct, const std::filesystem::path& folder, const std::filesystem::path& path) {
    const DicomFile file = DicomFile::load(slice_file(folder, 0));
    const DicomItem image = file.root();
    const auto move = [&](const DicomItem& group, const DcmTagKey& tag) {
        group.put(tag, image.text(tag));
        image.remove(tag);
    };
    image.put(DCM_SOPClassUID, UID_EnhancedCTImageStorage);
    image.put(DCM_NumberOfFrames, ct.hu.grid.size.z());
    const DicomItem shared = image.append(DCM_SharedFunctionalGroupsSequence);
    move(shared.append(DCM_PixelMeasuresSequence), DCM_PixelSpacing);
    move(shared.append(DCM_PlaneOrientationSequence), DCM_ImageOrientationPatient);
    std::vector<Uint16> words;
    for (int k = ct.hu.grid.size.z() - 1; k >= 0; --k) {
        const DicomItem frame = image.append(DCM_PerFrameFunctionalGroupsSequence);
        frame.append(DCM_PlanePositionSequence)
            .put(DCM_ImagePositionPatient,
                 DicomFile::load(slice_file(folder, k)).root().text(DCM_ImagePositionPatient));
        const DicomItem rescale = frame.append(DCM_PixelValueTransformationSequence);
        rescale.put(DCM_RescaleSlope, 1);
        rescale.put(DCM_RescaleIntercept, -k);
        for (std::size_t i = 0; i < ct.hu.grid.offset(0, 0, 1); ++i)
            words.push_back((&ct.hu(0, 0, k))[i] + k);
    }
    image.dcmtk().putAndInsertUint16Array(DCM_PixelData, words.data(), words.size());
    file.save(path);
}

}  // namespace

TEST_CASE("a CT keeps its geometry and identity, whatever its files are called") {
    Ct ct = numbered_ct();
    Eigen::Matrix3d& steps = ct.hu.grid.steps;
    SECTION("axial") {}
    SECTION("prone") {
        steps = Eigen::Vector3d(-1, -1, 1).asDiagonal() * steps;
    }
    SECTION("oblique") {
        steps = Eigen::AngleAxisd(0.7, Eigen::Vector3d(1, 2, 3).normalized()) * steps;
    }
    SECTION("from a tilted gantry") {
        steps.col(1) = Eigen::AngleAxisd(0.3, Eigen::Vector3d::UnitX()) * steps.col(1);
    }
    const ScratchFolder scratch;
    const std::filesystem::path folder = scratch / "Røntgen 写真";
    write_ct(ct, folder);
    for (int k = 0; k < 8; ++k)
        std::filesystem::rename(slice_file(folder, k), folder / std::to_string(k * 5 % 8));

    const Ct read = read_ct(folder);
    CHECK(same_grid(read.hu.grid, ct.hu.grid));
    CHECK(read.hu.values == ct.hu.values);
    CHECK(read.frame_of_reference == ct.frame_of_reference);
    CHECK(read.study.uid == ct.study.uid);
    CHECK(read.position == "HFS");
}

TEST_CASE("PixelSpacing is between rows first") {
    const ScratchFolder folder;
    write_ct(numbered_ct(), folder.path());
    CHECK(DicomFile::load(slice_file(folder.path(), 0)).root().text(DCM_PixelSpacing) == "2\\1.5");
}

TEST_CASE("an Enhanced CT equals its slices") {
    const ScratchFolder folder;
    const Ct ct = numbered_ct();
    write_ct(ct, folder / "slices");
    write_enhanced_ct(ct, folder / "slices", folder / "enhanced.dcm");
    const Ct read = read_ct(GENERATE(true, false) ? folder.path() : folder / "enhanced.dcm");
    CHECK(same_grid(read.hu.grid, ct.hu.grid));
    CHECK(read.hu.values == ct.hu.values);
}

TEST_CASE("uneven slices keep their places") {
    const std::vector<double> heights =
        GENERATE(std::vector<double>{0, 4, 8, 12, 14, 16, 18, 22, 26, 30},
                 std::vector<double>{0, 2, 5, 7, 10, 12.5}, std::vector<double>{0, 0.6, 1.3, 1.9, 2.5, 3.1});
    const ScratchFolder folder;
    write_slices_at(heights, folder.path());
    const Volume<std::int16_t> hu = read_ct(folder.path()).hu;
    CHECK(hu.grid.spacing().z() < 2.1);
    CHECK_THAT(hu.grid.spacing().z() * (hu.grid.size.z() - 1), WithinAbs(heights.back(), 1e-6));
    for (int k = 0; k < hu.grid.size.z(); ++k)
        CHECK_THAT(hu(1, 1, k), WithinAbs(10 * k * hu.grid.spacing().z(), 1));
}

TEST_CASE("missing slices are refused") {
    const std::vector<double> heights =
        GENERATE(std::vector<double>{0, 2, 4, 8, 10, 12}, std::vector<double>{0, 4, 6, 8},
                 std::vector<double>{0, 2, 4, 20}, std::vector<double>{0, 2, 6, 10, 12},
                 std::vector<double>{0, 1, 2, 5, 8, 11, 17, 20, 23});
    const ScratchFolder folder;
    write_slices_at(heights, folder.path());
    CHECK_THAT(refusal_of([&] { read_ct(folder.path()); }), contains_text("gap") && contains_text("ct_000"));
}

TEST_CASE("alternate slices that are lost are told from a wider spacing") {
    const ScratchFolder folder;
    std::vector<double> heights(30);
    std::iota(heights.begin(), heights.end(), 0);
    write_slices_at(heights, folder.path());
    const auto lose = [&](int first, int last) {
        for (int k = first; k <= last; k += 2) std::filesystem::remove(slice_file(folder.path(), k));
    };
    const auto refusal = [&] { return refusal_of([&] { read_ct(folder.path()); }); };
    lose(5, 11);
    CHECK_THAT(refusal(), contains_text("gap") && contains_text("ct_0005"));

    SECTION("slices that are numbered without a break were scanned so") {
        int number = 0;
        for (const std::string& name : list_folder(folder.path()))
            edit_dicom(folder / name,
                       [&](const DicomItem& image) { image.put(DCM_InstanceNumber, ++number); });
    }
    SECTION("so were thicker ones") {
        for (int k = 4; k <= 12; k += 2)
            edit_dicom(slice_file(folder.path(), k),
                       [](const DicomItem& image) { image.put(DCM_SliceThickness, 2); });
    }
    SECTION("a series may be thinned up to its end") {
        lose(1, 3);
    }
    SECTION("or for long") {
        lose(13, 23);
    }
    CHECK(refusal().empty());
}

TEST_CASE("a copy of a slice is harmless, but a second slice in its place is not") {
    const ScratchFolder folder;
    const Ct ct = numbered_ct();
    write_ct(ct, folder.path());
    std::filesystem::copy(slice_file(folder.path(), 2), folder / "copy.dcm");
    CHECK(read_ct(folder.path()).hu.values == ct.hu.values);
    edit_dicom(folder / "copy.dcm", [](const DicomItem& image) { image.put(DCM_SOPInstanceUID, new_uid()); });
    CHECK_THAT(refusal_of([&] { read_ct(folder.path()); }), contains_text("same ImagePositionPatient"));
}

}  // namespace braggtrace::test

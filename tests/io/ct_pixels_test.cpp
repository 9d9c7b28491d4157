#include <dcmtk/dcmdata/dcpxitem.h>
#include <dcmtk/dcmdata/dcrleerg.h>
#include <dcmtk/dcmdata/dctk.h>
#include <dcmtk/dcmjpeg/djencode.h>
#include <dcmtk/dcmjpls/djencode.h>

#include "core/patient.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/support/images.hpp"

namespace braggtrace::test {
namespace {

/// The numbered CT on disk, to be stored in other ways.
struct StoredCt {
    ScratchFolder folder;
    Ct ct = numbered_ct();

    StoredCt() { write_ct(ct, folder.path()); }

    /// Stores `encode(hu, k)` for each voxel, and lets `describe(image, k)` say how.
    void recode(const std::function<int(int, int)>& encode,
                const std::function<void(const DicomItem&, int)>& describe) const {
        for (int k = 0; k < ct.hu.grid.size.z(); ++k)
            edit_dicom(slice_file(folder.path(), k), [&](const DicomItem& image) {
                std::vector<Uint16> words(ct.hu.grid.offset(0, 0, 1));
                for (std::size_t i = 0; i < words.size(); ++i) words[i] = encode((&ct.hu(0, 0, k))[i], k);
                image.dcmtk().putAndInsertUint16Array(DCM_PixelData, words.data(), words.size());
                describe(image, k);
            });
    }
    bool reads_back() const { return read_ct(folder.path()).hu.values == ct.hu.values; }
};

void put_unsigned_12_bits(const DicomItem& image, int /*k*/) {
    image.put(DCM_PixelRepresentation, 0.0);
    image.put(DCM_BitsStored, 12);
    image.put(DCM_HighBit, 11);
    image.put(DCM_RescaleIntercept, -1024);
}

}  // namespace

TEST_CASE("a CT is the same in every transfer syntax that can be decoded") {
    const E_TransferSyntax syntax =
        GENERATE(EXS_LittleEndianImplicit, EXS_BigEndianExplicit, EXS_DeflatedLittleEndianExplicit,
                 EXS_JPEGProcess14SV1, EXS_JPEGLSLossless, EXS_RLELossless);
    CAPTURE(DcmXfer(syntax).getXferName());
    DJEncoderRegistration::registerCodecs();
    DJLSEncoderRegistration::registerCodecs();
    DcmRLEEncoderRegistration::registerCodecs();
    const StoredCt stored;
    for (const auto& path : read_ct(stored.folder.path()).files) {
        const DicomFile file = DicomFile::load(path);
        REQUIRE(file.dcmtk().getDataset()->chooseRepresentation(syntax, nullptr).good());
        REQUIRE(file.dcmtk().saveFile(path.c_str(), syntax).good());
    }
    CHECK(stored.reads_back());
}

TEST_CASE("JPEG 2000 is refused with the command that converts it") {
    const StoredCt stored;
    const std::filesystem::path path = slice_file(stored.folder.path(), 3);
    const DicomFile file = DicomFile::load(path);
    auto* fragments = new DcmPixelSequence(DCM_PixelSequenceTag);
    fragments->insert(new DcmPixelItem(DCM_PixelItemTag));
    auto* pixels = new DcmPixelData(DCM_PixelData);
    pixels->putOriginalRepresentation(EXS_JPEG2000LosslessOnly, nullptr, fragments);
    file.root().dcmtk().insert(pixels, OFTrue);
    REQUIRE(file.dcmtk().saveFile(path.c_str(), EXS_JPEG2000LosslessOnly).good());
    CHECK_THAT(refusal_of([&] { read_ct(stored.folder.path()); }),
               contains_text("ct_0004.dcm") && contains_text("JPEG 2000") && contains_text("gdcmconv --raw"));
}

TEST_CASE("stored values become CT numbers") {
    StoredCt stored;
    SECTION("with a rescale for each slice") {
        const auto slope = [](int k) { return k % 2 == 0 ? 0.0444 : 2.0; };
        stored.recode(
            [&](int hu, int k) { return static_cast<int>(std::lround((hu + 1000 + 2 * k) / slope(k))); },
            [&](const DicomItem& image, int k) {
                image.put(DCM_PixelRepresentation, 0.0);
                image.put(DCM_RescaleSlope, slope(k));
                image.put(DCM_RescaleIntercept, -1000 - 2 * k);
            });
    }
    SECTION("signed, in 12 bits that are not extended") {
        stored.recode([](int hu, int) { return hu & 0xFFF; },
                      [](const DicomItem& image, int) {
                          image.put(DCM_BitsStored, 12);
                          image.put(DCM_HighBit, 11);
                      });
    }
    SECTION("with other things in the spare bits") {
        const int spare = GENERATE(0x1000, 0xF000);
        stored.recode([&](int hu, int) { return (hu + 1024) | spare; }, put_unsigned_12_bits);
    }
    SECTION("with metal that runs over into the spare bits") {
        stored.ct.hu(3, 3, 3) = 8000;
        stored.recode([](int hu, int) { return hu + 1024; }, put_unsigned_12_bits);
    }
    SECTION("with a range of padding values, declared unsigned on signed pixels") {
        stored.ct.hu(0, 0, 0) = stored.ct.hu(6, 5, 7) = air_hu;
        stored.recode([](int hu, int k) { return hu == air_hu ? -2000 - k : hu + 1000; },
                      [](const DicomItem& image, int) {
                          image.put(DCM_RescaleIntercept, -1000);
                          image.dcmtk().putAndInsertUint16(DcmTag(DCM_PixelPaddingValue, EVR_US), 63536);
                          image.dcmtk().putAndInsertSint16(DcmTag(DCM_PixelPaddingRangeLimit, EVR_SS), -2007);
                      });
    }
    SECTION("with a padding value that would be bone") {
        stored.ct.hu(1, 0, 2) = air_hu;
        stored.recode([](int hu, int) { return hu == air_hu ? 4000 : hu + 1024; },
                      [](const DicomItem& image, int k) {
                          put_unsigned_12_bits(image, k);
                          image.dcmtk().putAndInsertUint16(DcmTag(DCM_PixelPaddingValue, EVR_US), 4000);
                      });
    }
    CHECK(stored.reads_back());
}

TEST_CASE("a slice with absurd or missing numbers is refused by attribute") {
    using Fault = std::tuple<DcmTagKey, std::string, std::string>;
    const auto [tag, value, message] =
        GENERATE(Fault{DCM_RescaleSlope, "NaN", "RescaleSlope"}, Fault{DCM_RescaleSlope, "0", "RescaleSlope"},
                 Fault{DCM_RescaleIntercept, "", "RescaleIntercept"},
                 Fault{DCM_PixelSpacing, "2\\-1.5", "PixelSpacing"},
                 Fault{DCM_PixelSpacing, "2\\1,5", "no number"}, Fault{DCM_PixelSpacing, "2\\1.6", "differ"},
                 Fault{DCM_ImagePositionPatient, "1e30\\0\\0", "ImagePositionPatient"},
                 Fault{DCM_ImagePositionPatient, "0\\11\\-25", "beside the line"},
                 Fault{DCM_ImageOrientationPatient, R"(1\0\0\1\0\0)", "ImageOrientationPatient"},
                 Fault{DCM_Rows, "60000", "PixelData"}, Fault{DCM_Columns, "0", "its size"},
                 Fault{DCM_NumberOfFrames, "2000000000", "limit"},
                 Fault{DCM_FrameOfReferenceUID, "1.2.3", "FrameOfReferenceUID"});
    const StoredCt stored;
    const DcmTagKey edited = tag;
    const std::string text = value;
    edit_dicom(slice_file(stored.folder.path(), 2), [&](const DicomItem& image) { image.put(edited, text); });
    CHECK_THAT(refusal_of([&] { read_ct(stored.folder.path()); }),
               contains_text("ct_0003.dcm") && contains_text(message));
}

TEST_CASE("an end slice that is cut short anywhere is refused") {
    const StoredCt stored;
    const std::filesystem::path last = slice_file(stored.folder.path(), 7);
    for (auto size = static_cast<int>(std::filesystem::file_size(last)) - 1; size >= 0; size -= 2) {
        CAPTURE(size);
        std::filesystem::resize_file(last, size);
        REQUIRE_THAT(refusal_of([&] { read_ct(stored.folder.path()); }),
                     contains_text("ct_0008.dcm") && contains_text("truncated"));
    }
}

}  // namespace braggtrace::test

#include "io/file_choice.hpp"

#include "io/structure_set.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/support/images.hpp"

namespace braggtrace::test {

TEST_CASE("scouts and other files do not disturb a CT") {
    const ScratchFolder folder;
    const Ct ct = numbered_ct();
    write_ct(ct, folder.path());
    folder.write("notes.txt", "Exported on Monday");
    folder.write("empty.dcm", "");
    folder.write("zeros.raw", std::string(100'000, '\0'));
    std::filesystem::create_symlink("nowhere", folder / "link");
    for (const std::string kind : {"marked", "unmarked", "own series"}) {
        std::filesystem::copy(slice_file(folder.path(), 0), folder / kind);
        edit_dicom(folder / kind, [&](const DicomItem& image) {
            image.put(DCM_SOPInstanceUID, new_uid());
            if (kind == "marked") image.put(DCM_ImageType, R"(ORIGINAL\PRIMARY\LOCALIZER)");
            if (kind == "unmarked") image.put(DCM_ImageOrientationPatient, R"(1\0\0\0\0\-1)");
            if (kind == "own series") image.put(DCM_SeriesInstanceUID, new_uid());
        });
    }
    CHECK(read_ct(folder.path()).hu.values == ct.hu.values);
}

TEST_CASE("among several series, the one that belongs is taken") {
    const ScratchFolder scratch;
    std::array cts = {numbered_ct(), numbered_ct(), numbered_ct()};
    cts[2].frame_of_reference = cts[1].frame_of_reference;
    for (const Ct& ct : cts) write_ct(ct, scratch / ct.series_uid);
    std::filesystem::create_directory_symlink(scratch.path(), scratch / "loop");
    CHECK_THAT(refusal_of([&] { read_ct(scratch.path()); }), contains_text("no DICOM CT images"));

    const Folder folder = scan_folder(scratch.path(), Subfolders::include);
    CHECK(choose_series(folder, {"", "", cts[0].frame_of_reference}).uid == cts[0].series_uid);
    CHECK(choose_series(folder, {"", cts[2].series_uid, cts[1].frame_of_reference}).uid == cts[2].series_uid);
    CHECK(choose_series(folder, {cts[1].series_uid, cts[2].series_uid, ""}).files.size() == 8);
    CHECK_THAT(
        refusal_of([&] { choose_series(folder, {"", "1.2", cts[1].frame_of_reference}); }),
        contains_text("--series") && contains_text(cts[1].series_uid) && contains_text(cts[2].series_uid));
    CHECK_THAT(refusal_of([&] { choose_series(folder, {"77", "", ""}); }), contains_text("77"));
}

TEST_CASE("the structure set is chosen by frame of reference, and then by the plan's reference") {
    const ScratchFolder scratch;
    const auto write = [&](const std::string& name, const std::string& uid, const std::string& frame) {
        write_structure_set(scratch / name,
                            {uid, frame, {prism("Body", "EXTERNAL", {rectangle(0, 1, 0, 1)}, 0, 1, 2)}}, {});
    };
    const auto choice = [&](const std::string& frame, const std::string& referenced) {
        const Folder folder = scan_folder(scratch.path());
        const DicomFile* file = choose_structure_set({&folder, &folder}, frame, referenced);
        return file == nullptr ? "none" : file->path().filename().string();
    };
    write("a", "1.1", "2.1");
    write("b", "1.2", "2.2");
    write("c", "1.3", "2.2");
    CHECK(choice("2.1", "1.2") == "a");
    CHECK(choice("2.2", "1.3") == "c");
    CHECK(choice("2.3", "1.1") == "none");
    CHECK_THAT(refusal_of([&] { choice("2.2", ""); }), contains_text("--structures FILE"));
    std::filesystem::resize_file(scratch / "a", std::filesystem::file_size(scratch / "a") - 9);
    CHECK_THAT(refusal_of([&] { choice("2.1", "1.1"); }), contains_text("truncated"));
}

}  // namespace braggtrace::test

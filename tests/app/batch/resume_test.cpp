#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "tests/app/batch/cohort.hpp"
#include "tests/support/catch.hpp"

namespace braggtrace::test {
namespace {

namespace fs = std::filesystem;

/// The names of the rows that a log shows as run, in alphabetical order.
std::string rows_run(const Outcome& outcome) {
    std::string names;
    for (const std::string_view line : split_text(outcome.errors, "\n")) {
        if (line.find("(unchanged)") == std::string_view::npos) names += line[line.find(' ') + 1];
    }
    std::ranges::sort(names);
    return names;
}

}  // namespace

TEST_CASE("after kill -9 the same command finishes with the same doses") {
    constexpr int rows = 24;
    std::string manifest = "name,ct-dir,rtplan,format,fractions\n";
    for (int i = 1; i <= rows; ++i) manifest += fmt::format("{0},ct,plan.dcm,mha,{0}\n", i);
    const Cohort cohort(manifest);
    REQUIRE(cohort.batch().exit_code == 0);
    fs::rename(cohort.folder / "out", cohort.folder / "whole");
    const auto is_right = [&](int row) {
        const std::string dose = fmt::format("{}/dose.mha", row);
        return read_file(cohort.folder / "out" / dose) == read_file(cohort.folder / "whole" / dose);
    };

    // Each run is killed some milliseconds after it has reported so many rows.
    const std::string killer = R"(exec 3< <(exec "${@:3}" 2>&1); child=$!
        for ((i = 0; i < $1; ++i)); do read -ru 3; done; sleep "$2"e-3; kill -9 $child; wait $child)";
    int kills = 0;
    for (int reported = 0; reported <= 18; reported += 2) {
        Words words = cohort.command();
        words.insert(words.begin(), {"bash", "-c", killer, "killer", std::to_string(reported),
                                     std::to_string(reported % 7)});
        kills += run(words).exit_code == 128 + 9 ? 1 : 0;
        for (int row = 1; row <= rows; ++row) {
            if (fs::exists(cohort.folder / "out" / std::to_string(row) / "dose.mha")) CHECK(is_right(row));
        }
    }
    CHECK(kills > 0);
    const Outcome last = cohort.batch();
    CHECK(last.exit_code == 0);
    CHECK(rows_run(last).size() <= rows - 18);
    CHECK(cohort.column("status") == Words(rows, "ok"));
    for (int row = 1; row <= rows; ++row) CHECK(is_right(row));
}

TEST_CASE("only the rows that changed are redone") {
    const std::string manifest = "name,ct-dir,rtplan,structures,grid\na,ct,plan.dcm,,4\nb,ct,b.dcm,none,4\n";
    Cohort cohort(manifest);
    const ScratchFolder& folder = cohort.folder;
    fs::copy_file(folder / "plan.dcm", folder / "b.dcm");
    REQUIRE(rows_run(cohort.batch()) == "ab");

    SECTION("not for the same bytes, a new neighbour or another number of threads") {
        cohort.folder.write("plan.dcm", read_file(folder / "plan.dcm"));
        fs::copy_file(folder / "plan.dcm", folder / "c.dcm");
        folder.write("manifest.csv", manifest + "c,ct,c.dcm\n");
        CHECK(rows_run(cohort.batch({"--threads", "1"})) == "c");
    }
    SECTION("an option of one row, or of all") {
        folder.write("manifest.csv", boost::replace_last_copy(manifest, "4", "5"));
        CHECK(rows_run(cohort.batch()) == "b");
        CHECK(rows_run(cohort.batch({"--let"})) == "ab");
    }
    SECTION("other bytes, with the size and time of the old ones") {
        const auto time = fs::last_write_time(folder / "b.dcm");
        folder.write("b.dcm", boost::replace_first_copy(read_file(folder / "b.dcm"), "Test", "Best"));
        fs::last_write_time(folder / "b.dcm", time);
        CHECK(rows_run(cohort.batch()) == "b");
    }
    SECTION("a structure set that has arrived") {
        fs::rename(folder / "ct", folder / "first ct");
        cohort.structures = {box_structure(1, "EXTERNAL", box_between({-40, -40, -40}, {40, 40, 40}))};
        cohort.arguments();
        fs::remove_all(folder / "ct");
        fs::rename(folder / "first ct", folder / "ct");
        folder.write("plan.dcm", read_file(folder / "b.dcm"));
        CHECK(rows_run(cohort.batch()) == "a");
    }
    SECTION("a slice that has gone, or come back") {
        fs::rename(folder / "ct/ct_0001.dcm", folder / "slice");
        CHECK(rows_run(cohort.batch()) == "ab");
        fs::rename(folder / "slice", folder / "ct/ct_0001.dcm");
        CHECK(rows_run(cohort.batch()) == "ab");
    }
    SECTION("a damaged result, or a record cut short") {
        fs::resize_file(folder / "out/a/dose.dcm", 1000);
        CHECK(rows_run(cohort.batch()) == "a");
        fs::resize_file(folder / "out/.batch/b", fs::file_size(folder / "out/.batch/b") - 10);
        CHECK(rows_run(cohort.batch()) == "b");
    }
    SECTION("another version of the program") {
        folder.write("out/.batch/a", boost::replace_first_copy(read_file(folder / "out/.batch/a"),
                                                               R"("program":")", R"("program":"1)"));
        CHECK(rows_run(cohort.batch()) == "a");
    }
    SECTION("a row that fails has its earlier results set aside, and is tried again") {
        fs::rename(folder / "b.dcm", folder / "away");
        CHECK(cohort.batch().exit_code == 2);
        CHECK(list_folder(folder / "out/b") == Words{"outdated"});
        CHECK(list_folder(folder / "out/b/outdated") == Words{"dose.dcm", "run.json"});
        fs::rename(folder / "away", folder / "b.dcm");
        CHECK(rows_run(cohort.batch()) == "b");
        CHECK(list_folder(folder / "out/b") == Words{"dose.dcm", "run.json"});
    }
}

TEST_CASE("a row is redone when the voxels beside its .mhd or .nhdr header change") {
    const Cohort cohort("name,ct-dir,rtplan\na,ct.mhd,plan.dcm\nb,ct.nhdr,plan.dcm\n");
    cohort.folder.write("ct.mhd",
                        "NDims = 3\nDimSize = 8 8 8\nElementSpacing = 20 20 20\nOffset = -70 -70 -70\n"
                        "ElementType = MET_UCHAR\nElementDataFile = voxels.raw\n");
    cohort.folder.write("ct.nhdr",
                        "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 8 8 8\nspace: LPS\n"
                        "space directions: (20,0,0) (0,20,0) (0,0,20)\nspace origin: (-70,-70,-70)\n"
                        "encoding: raw\ndata file: voxels.raw\n");
    cohort.folder.write("voxels.raw", std::string(512, 0));
    REQUIRE(cohort.batch().exit_code == 0);
    CHECK(rows_run(cohort.batch()).empty());
    cohort.folder.write("voxels.raw", std::string(512, 100));
    CHECK(rows_run(cohort.batch()) == "ab");
}

TEST_CASE("a row that names the usual scenarios by their number is not redone") {
    const Cohort cohort("name,command,ct-dir,rtplan,grid,scenarios\na,robust,ct,plan.dcm,8,28\n");
    REQUIRE(cohort.batch().exit_code == 0);
    CHECK(rows_run(cohort.batch()).empty());
}

}  // namespace braggtrace::test

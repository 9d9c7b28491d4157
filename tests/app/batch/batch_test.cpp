#include "app/batch/progress.hpp"
#include "app/batch/row.hpp"
#include "tests/app/batch/cohort.hpp"
#include "tests/support/catch.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace braggtrace::test {
namespace {

Manifest manifest_from(const std::string& text) {
    const ScratchFolder folder;
    return read_manifest(folder.write("manifest.csv", text), manifest_columns());
}

bool mentions(const std::string& text, const std::string& part) {
    return text.find(part) != std::string::npos;
}

}  // namespace

TEST_CASE("a manifest is read as spreadsheets save it") {
    const std::string text =
        GENERATE(as<std::string>(), "name,ct-dir,beams,Notes\na,\"my ct, 1\",1;2,x\n",
                 "\xEF\xBB\xBF\"Name\";\"CT_Dir\";\"Beams\"\r\n;;\r\na;my ct, 1;\"1;2\"\r\n",
                 "Cohort of May, by name\n\n\tbeams\tname\tct dir\t# why\n\t1; 2\t a \tmy ct, 1\tx",
                 "sep=|\nname|--ct-dir|beams\n#b|ct\na|my ct, 1|1;2\nname|--ct-dir|beams\n");
    const Manifest manifest = manifest_from(text);
    REQUIRE(manifest.rows.size() == 1);
    CHECK(manifest.rows[0].name == "a");
    const Settings settings = manifest.settings_of(manifest.rows[0]);
    CHECK(settings.path("ct-dir") == manifest.folder / "my ct, 1");
    CHECK(settings.texts("beams") == Words{"1", "2"});
}

TEST_CASE("bad columns and names are refused before any row runs") {
    const auto [text, cause] = GENERATE(table<std::string, std::string>({
        {"ct-dir,rtplan\nct,plan.dcm", "no column \"name\""},
        {"name,ct-dir,rtplan\n", "no rows"},
        {"name,ct-dir,rtpaln\na,ct,plan.dcm", "did you mean --rtplan"},
        {"name,ct-dir,CT_DIR\na,ct,ct", "stands twice"},
        {"name,output-directory\na,elsewhere", "remove the column"},
        {"name,ct-dir\na,ct", "no row has rtplan"},
        {"name,grid\na,2,5", "line 2: \"5\" stands under no heading"},
        {"name,grid\na,2\n,2", "line 3: the name is empty"},
        {"name\na\nb\nA", "also that of line 2"},
        {"name\n..", "cannot be a folder's"},
        {"name\na/../../b", "cannot be a folder's"},
        {"name\n/b", "cannot be a folder's"},
        {"name\n.batch", "cannot be a folder's"},
        {"name\nSummary.csv", "cannot be a folder's"},
    }));
    const Cohort cohort(text);
    const Outcome outcome = cohort.batch();
    CAPTURE(outcome.errors);
    CHECK(outcome.exit_code == 2);
    CHECK(mentions(outcome.errors, cause));
    CHECK_FALSE(std::filesystem::exists(cohort.folder / "out"));
}

TEST_CASE("each row gets the dose of its own options, and a failure stays in its row") {
    const Cohort cohort(
        "name,ct-dir,rtplan,fractions,backend,gpu-id\n"
        "=1+1,ct,missing.dcm\n"
        "own,ct,plan.dcm,4\n"
        "no card,ct,plan.dcm,,cuda,1023\n"
        "typo,ct,plan.dcm,many\n"
        "default,ct,plan.dcm\n");
    const Outcome outcome = cohort.batch({"--fractions", "2", "--format", "mha"});
    CHECK(outcome.exit_code == 3);
    CHECK(cohort.column("name").front() == "'=1+1");
    CHECK(cohort.column("status") == Words{"failed", "ok", "failed", "failed", "ok"});
    CHECK(mentions(cohort.column("message")[0], "missing.dcm"));
    CHECK(mentions(cohort.column("message")[3], "--fractions"));
    const Words maxima = cohort.column("maximum_dose_gy");
    CHECK(std::stod(maxima[1]) == Approx(2 * std::stod(maxima[4])).epsilon(1e-4));
    CHECK(list_folder(cohort.folder / "out") == Words{".batch", "default", "own", "summary.csv"});
    CHECK(std::ranges::count(outcome.errors, '\n') == 5);
    CHECK(outcome.errors.find_first_of("\r\x1b") == std::string::npos);
    CHECK_FALSE(mentions(outcome.output + outcome.errors + read_file(cohort.folder / "out/summary.csv"),
                         cohort.ct.study.patient_name));

    const std::string in_batch = read_file(cohort.folder / "out/default/dose.mha");
    REQUIRE(run_braggtrace(cohort.arguments({"--format", "mha", "--backend", "cpu"})).exit_code == 0);
    CHECK((in_batch == read_file(cohort.folder / "out/dose.mha")));
}

TEST_CASE("a row may be a check or a robust") {
    const Cohort cohort(
        "name,command,folder,ct-dir,rtplan,fractions,grid\n"
        "same,check,.\n"
        "more,Check,,ct,plan.dcm,3,5\n"
        "errors,robust,,ct,plan.dcm,,8\n");
    const Case loaded = cohort.load();
    write_rt_dose(cohort.folder / "planned.dcm", loaded.grid, cohort.dose().values, loaded.header);
    CHECK(cohort.batch({"--setup", "0"}).exit_code == 1);
    CHECK(cohort.column("status") == Words{"ok", "outside tolerance", "ok"});
    CHECK(cohort.column("gamma_pass_percent")[0] == "100.00");
    CHECK(mentions(cohort.column("message")[1], "does not use grid"));
    CHECK(cohort.column("scenarios")[2] == "3");
    CHECK(std::filesystem::exists(cohort.folder / "out/same/report.html"));
    CHECK(std::filesystem::exists(cohort.folder / "out/errors/dose_min.dcm"));

    const Outcome again = cohort.batch({"--setup", "1"});
    CHECK(again.exit_code == 1);
    CHECK(mentions(again.output, "2 unchanged"));
}

TEST_CASE("shards share one folder and one summary, whether they count from 0 or from 1") {
    const Cohort cohort("name\na\nb\nc\nd\n");
    const Words inputs{"--ct-dir", cohort.folder / "ct", "--rtplan", cohort.folder / "plan.dcm", "--shard"};
    const auto shard = [&](const std::string& which) {
        Words words = inputs;
        words.push_back(which);
        return cohort.batch(words);
    };
    CHECK(shard("4/3").exit_code == 2);
    CHECK(shard("1/3").exit_code == 0);
    CHECK(cohort.column("status") == Words{"ok", "pending", "pending", "ok"});

    Words both = cohort.command(inputs);
    both.insert(both.begin(), {"bash", "-c", R"("$@" 2/3 & "$@" 3/3 && wait $!)", "shards"});
    CHECK(run(both).exit_code == 0);
    CHECK(cohort.column("status") == Words(4, "ok"));
    CHECK(mentions(shard("0/3").errors, "c: ok (unchanged)"));
}

TEST_CASE("a row does not follow a link out of the output folder") {
    const Cohort cohort("name,ct-dir,rtplan\na,ct,plan.dcm\n");
    const ScratchFolder elsewhere;
    std::filesystem::create_directory(cohort.folder / "out");
    std::filesystem::create_directory_symlink(elsewhere.path(), cohort.folder / "out/a");
    CHECK(cohort.batch().exit_code == 2);
    CHECK(list_folder(elsewhere.path()).empty());
}

TEST_CASE("a terminal is shown the time left") {
    const int screen = posix_openpt(O_RDWR | O_NOCTTY);
    std::array<char, 256> text{};
    REQUIRE((unlockpt(screen) == 0 && ptsname_r(screen, text.data(), text.size()) == 0));
    std::FILE* terminal = fdopen(open(text.data(), O_WRONLY | O_NOCTTY), "w");
    Progress(5, terminal).add("a", {}, RowEnd::now);
    const std::string shown(text.data(), read(screen, text.data(), text.size()));
    std::fclose(terminal);
    close(screen);
    CHECK(mentions(shown, "1/5 rows"));
    CHECK(shown.ends_with(" left"));
}

}  // namespace braggtrace::test

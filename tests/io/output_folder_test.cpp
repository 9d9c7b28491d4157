#include "io/output_folder.hpp"

#include <sys/resource.h>

#include <csignal>

#include "io/itk_volume.hpp"
#include "io/rt_dose.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/support/images.hpp"

namespace braggtrace::test {
namespace {

/// While it lives, files cannot grow past a size, as on a full disk.
class FileSizeCap {
  public:
    explicit FileSizeCap(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
        getrlimit(RLIMIT_FSIZE, &before_);
        const rlimit capped{bytes, before_.rlim_max};
        setrlimit(RLIMIT_FSIZE, &capped);
    }
    ~FileSizeCap() {
        setrlimit(RLIMIT_FSIZE, &before_);
        std::signal(SIGXFSZ, handler_);
    }
    FileSizeCap(const FileSizeCap&) = delete;
    FileSizeCap& operator=(const FileSizeCap&) = delete;

  private:
    void (*handler_)(int);
    rlimit before_{};
};

void write_uniform_results(const std::filesystem::path& folder, const std::vector<std::string>& names,
                           float gray, const std::vector<std::filesystem::path>& inputs = {}) {
    const Volume<float> dose(numbered_ct().hu.grid, gray);
    OutputFolder output(folder, inputs);
    for (const std::string& name : names) {
        if (is_itk_volume(name))
            write_itk_volume(output.stage(name), dose.grid, dose.values);
        else
            write_rt_dose(output.stage(name), dose.grid, dose.values, {});
    }
    output.write_text("run.json", std::to_string(gray));
    output.commit();
}

using FileNames = std::vector<std::string>;

}  // namespace

TEST_CASE("a run removes the earlier run's results, and nothing of the user's") {
    const ScratchFolder folder;
    write_uniform_results(folder.path(),
                          {"dose.dcm", "dose_beam_1.dcm", "dose_beam_0.nrrd", "dose_min.nii", "letd.mha"}, 1);
    std::filesystem::copy(folder / "dose.dcm", folder / "dose_monday.dcm");
    folder.write("dose_max.dcm", "from the planning system");
    folder.write(".braggtrace-unfinished-killed/dose.dcm", "half");
    write_uniform_results(folder.path(), {"dose.mha"}, 2);
    CHECK(list_folder(folder.path()) == FileNames{"dose.mha", "dose_max.dcm", "dose_monday.dcm", "run.json"});
}

TEST_CASE("no run overwrites or removes an input") {
    const ScratchFolder folder;
    write_uniform_results(folder / "out", {"dose.dcm"}, 1);
    const std::string before = read_file(folder / "out/dose.dcm");
    std::filesystem::create_symlink(folder / "out/dose.dcm", folder / "link");
    CHECK_THAT(refusal_of([&] { write_uniform_results(folder / "out", {"dose.dcm"}, 2, {folder / "link"}); }),
               contains_text("overwrite this input"));
    write_uniform_results(folder / "out", {"dose.mha"}, 2, {folder / "link"});
    CHECK(read_file(folder / "out/dose.dcm") == before);
}

TEST_CASE("no run overwrites a planning system's dose") {
    const ScratchFolder folder;
    write_uniform_results(folder.path(), {"dose.dcm"}, 1);
    edit_dicom(folder / "dose.dcm", [](const DicomItem& file) { file.put(DCM_Manufacturer, "Another"); });
    CHECK_THAT(refusal_of([&] { write_uniform_results(folder.path(), {"dose.dcm"}, 2); }),
               contains_text("another program"));
    CHECK(read_rt_dose(folder / "dose.dcm").gray.values.front() == Approx(1));
}

TEST_CASE("a full disk leaves the earlier result as it was") {
    const std::string name = GENERATE("dose.dcm", "dose.mha", "dose.nrrd", "dose.nii");
    const ScratchFolder folder;
    write_uniform_results(folder.path(), {name}, 1);
    const std::string before = read_file(folder / name);
    const std::size_t room = GENERATE(true, false) ? 100 : before.size() - 20;
    CAPTURE(name, room);
    const auto write_capped = [&] {
        const FileSizeCap cap(room);
        write_uniform_results(folder.path(), {name}, 2);
    };
    CHECK_THROWS_AS(write_capped(), SystemError);
    CHECK(list_folder(folder.path()) == FileNames{name, "run.json"});
    CHECK(read_file(folder / name) == before);
}

TEST_CASE("a result that cannot be put in place brings back the earlier one") {
    const ScratchFolder folder;
    write_uniform_results(folder.path(), {"dose.dcm", "dose_beam_1.dcm"}, 1);
    const std::string before = read_file(folder / "dose.dcm");
    {
        OutputFolder output(folder.path(), {});
        output.write_text("dose.dcm", "new");
        output.stage("never written");
        output.write_text("run.json", "new");
        CHECK_THROWS_AS(output.commit(), SystemError);
    }
    CHECK(list_folder(folder.path()) == FileNames{"dose.dcm", "dose_beam_1.dcm", "run.json"});
    CHECK(read_file(folder / "dose.dcm") == before);
}

TEST_CASE("results are out of sight until they are complete") {
    const ScratchFolder folder;
    OutputFolder slow(folder.path(), {});
    slow.write_text("report.html", "late");
    CHECK_FALSE(std::filesystem::exists(folder / "report.html"));
    write_whole(folder / "other.txt",
                [](const std::filesystem::path& path) { write_text_file(path, "meanwhile"); });
    slow.commit();
    CHECK(read_file(folder / "report.html") == "late");
    CHECK(read_file(folder / "other.txt") == "meanwhile");
}

}  // namespace braggtrace::test

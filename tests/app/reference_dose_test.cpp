// The executable against Monte Carlo doses, from DICOM to DICOM.

#include "core/analysis/gamma.hpp"
#include "io/itk_volume.hpp"
#include "io/rt_dose.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/support/program.hpp"

namespace braggtrace::test {
namespace {

struct ReferenceCase {
    std::string patient;
    std::string name;
    double pass_percent_at_1_1;
};

void check_reference_case(const ReferenceCase& reference_case, const std::filesystem::path& cases,
                          const std::string& backend) {
    CAPTURE(reference_case.name);
    const auto folder = cases / reference_case.patient / reference_case.name;
    const ScratchFolder output;
    const Outcome outcome = run_braggtrace({"dose", "--ct-dir", folder.parent_path() / "ct", "--rtplan",
                                            folder / "plan.dcm", "--machine", "generic", "--calibration",
                                            source_folder() / "data/phantom_calibration.csv", "--let",
                                            "--backend", backend, "-o", output.path()});
    INFO(outcome.errors);
    REQUIRE(outcome.exit_code == 0);
    const Volume<float> reference = read_rt_dose(folder / "reference_dose.dcm").gray;
    const Volume<float> dose = read_rt_dose(output / "dose.dcm").gray;
    CHECK(gamma_test(reference, dose, {2, 2}).pass_percent() >= 99.8);
    CHECK(gamma_test(reference, dose, {1, 1}).pass_percent() >= reference_case.pass_percent_at_1_1);

    // The reference's voxels are a block of the default grid's.
    const Volume<float> reference_let = read_itk_volume(folder / "reference_letd.mha");
    const Volume<float> let = read_itk_volume(output / "letd.mha");
    const Eigen::Vector3i first =
        (dose.grid.index_from_patient() * reference.grid.origin).array().round().cast<int>();
    const Eigen::Vector3i size = reference.grid.size;
    const float highest = std::ranges::max(reference.values);
    double dose_sum = 0;
    double reference_sum = 0;
    double let_error = 0;
    int counted = 0;
    for (int index = 0; index < size.prod(); ++index) {
        if (reference.values[index] < 0.1 * highest) continue;
        const std::size_t voxel =
            dose.grid.offset(first.x() + index % size.x(), first.y() + index / size.x() % size.y(),
                             first.z() + index / (size.x() * size.y()));
        dose_sum += dose.values[voxel];
        reference_sum += reference.values[index];
        let_error += std::abs(let.values[voxel] - reference_let.values[index]);
        ++counted;
    }
    CHECK_THAT(dose_sum, WithinRel(reference_sum, 0.005));
    CHECK(let_error / counted < 0.15);
}

void check_reference_cases(const std::string& backend) {
    const ScratchFolder cases;
    REQUIRE(
        run({"tar", "-C", cases.path(), "-xf", source_folder() / "data/reference_cases.tar.xz"}).exit_code ==
        0);
    for (const ReferenceCase& reference_case : {ReferenceCase{"water", "generic_deep", 99},
                                                {"water", "generic_shifter", 99},
                                                {"slabs", "generic_slabs", 98}})
        check_reference_case(reference_case, cases.path(), backend);
}

TEST_CASE("CPU: dose and LET agree with Monte Carlo") {
    check_reference_cases("cpu");
}

TEST_CASE("GPU: dose and LET agree with Monte Carlo", "[gpu]") {
    check_reference_cases("cuda");
}

}  // namespace
}  // namespace braggtrace::test

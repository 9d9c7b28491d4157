// What both back ends promise, and their agreement. Tests tagged [sanitize] also run under compute-sanitizer.

#include "core/parallel.hpp"
#include "tests/kernels/awkward_jobs.hpp"
#include "tests/kernels/fixtures.hpp"

namespace braggtrace::test {
namespace {

struct DoseAndLet {
    Volume<float> dose;
    Volume<float> let;

    DoseAndLet(Engine& engine, const DoseJob& job)
        : dose(job.grid, std::nanf("")), let(job.grid, std::nanf("")) {
        engine.calculate(job, dose.values, let.values);
    }
};

const std::vector<Scenario> some_scenarios{{{3, 0, 0}, 1.035}, {{0, -2, 1}, 0.965}, {}};

TEST_CASE("The CPU gives the same bits with any number of threads, and whatever ran before") {
    const int threads = thread_count();
    const auto used = make_cpu_engine();
    for (const AwkwardJob& awkward : awkward_jobs()) {
        CAPTURE(awkward.name);
        limit_threads(1);
        const DoseAndLet first(*make_cpu_engine(), awkward.job());
        limit_threads(threads);
        const DoseAndLet second(*used, awkward.job());
        CHECK(first.dose.values == second.dose.values);
        CHECK(first.let.values == second.let.values);
        CHECK(as_array(first.dose).minCoeff() >= 0);
        CHECK((as_array(first.dose).maxCoeff() > 0) == awkward.has_dose);
    }
}

TEST_CASE("Asking the CPU for LET leaves the dose as it is") {
    const auto engine = make_cpu_engine();
    for (const AwkwardJob& awkward : awkward_jobs()) {
        CAPTURE(awkward.name);
        const Volume<float> alone = dose_of(*engine, awkward.patient, awkward.fields, awkward.grid);
        const DoseAndLet both(*engine, awkward.job());
        CHECK((as_array(both.dose) - as_array(alone)).abs().maxCoeff<Eigen::PropagateNaN>() <=
              1e-5 * as_array(alone).maxCoeff());
    }
}

TEST_CASE("The GPU agrees with the CPU, and gives the same bits on every run", "[gpu][sanitize]") {
    for (const AwkwardJob& awkward : awkward_jobs()) {
        CAPTURE(awkward.name);
        // A fresh engine has fresh memory, in which initcheck can see a read of what was never written.
        const auto engine = make_cuda_engine(0);
        const DoseAndLet gpu(*engine, awkward.job());
        const DoseAndLet cpu(*make_cpu_engine(), awkward.job());
        const float highest = as_array(cpu.dose).maxCoeff();
        CHECK((as_array(gpu.dose) - as_array(cpu.dose)).abs().maxCoeff<Eigen::PropagateNaN>() <=
              1e-3 * highest);
        const auto let_difference = (as_array(gpu.let) - as_array(cpu.let)).abs();
        CHECK((as_array(cpu.dose) > 0.1 * highest).select(let_difference, 0).maxCoeff<Eigen::PropagateNaN>() <
              0.01);
        CHECK(dose_of(*engine, awkward.patient, awkward.fields, awkward.grid).values == gpu.dose.values);
    }
}

void check_envelope(Engine& engine) {
    const AwkwardJob awkward = awkward_jobs().front();
    Volume<float> lowest(awkward.grid);
    Volume<float> highest(awkward.grid);
    Eigen::ArrayXXf doses(awkward.grid.voxel_count(), some_scenarios.size());
    engine.calculate_envelope(awkward.job(), some_scenarios, lowest.values, highest.values,
                              [&](int index, std::span<const float> dose) {
                                  doses.col(index) = Eigen::ArrayXf::Map(dose.data(), std::ssize(dose));
                              });
    CHECK((as_array(lowest) == doses.rowwise().minCoeff()).all());
    CHECK((as_array(highest) == doses.rowwise().maxCoeff()).all());

    for (int index = 0; index < doses.cols(); ++index) {
        AwkwardJob changed = awkward;
        for (Material& material : changed.patient.materials)
            material.stopping_power *= static_cast<float>(some_scenarios[index].stopping_power_scale);
        changed.fields[0].patient_from_gantry.pretranslate(some_scenarios[index].isocentre_shift);
        const Volume<float> plain = dose_of(engine, changed.patient, changed.fields, changed.grid);
        CHECK((doses.col(index) - as_array(plain)).abs().maxCoeff() < 1e-4 * as_array(plain).maxCoeff());
    }

    const std::vector reversed(some_scenarios.rbegin(), some_scenarios.rend());
    Volume<float> lowest_again(awkward.grid);
    Volume<float> highest_again(awkward.grid);
    engine.calculate_envelope(awkward.job(), reversed, lowest_again.values, highest_again.values, {});
    CHECK(lowest_again.values == lowest.values);
    CHECK(highest_again.values == highest.values);
}

TEST_CASE("CPU: a scenario is a plain run, and the envelope holds them all in any order") {
    check_envelope(*make_cpu_engine());
}

TEST_CASE("GPU: a scenario is a plain run, and the envelope holds them all in any order", "[gpu][sanitize]") {
    check_envelope(*make_cuda_engine(0));
}

TEST_ON_BOTH_BACKENDS(check_grid_independence, "the dose at a point does not depend on the grid") {
    const AwkwardJob awkward = awkward_jobs().at(2);
    const Volume<float> whole = dose_of(engine, awkward.patient, awkward.fields, awkward.grid);
    const Grid corner{
        {2, 2, 2}, awkward.grid.patient_from_index() * Eigen::Vector3d(20, 15, 9), 2 * awkward.grid.steps};
    CHECK_THAT(dose_of(engine, awkward.patient, awkward.fields, corner)(1, 1, 1),
               WithinRel(whole(22, 17, 11), 1e-4f));
}

TEST_CASE("A job that is too large for the card is reported as need against what is free", "[gpu]") {
    const AwkwardJob awkward = awkward_jobs().front();
    const DoseJob huge{&awkward.patient, awkward.fields,
                       axial_grid({10000, 10000, 10000}, {0.01, 0.01, 0.01}, 0)};
    const auto engine = make_cuda_engine(0);
    CHECK_THROWS_WITH(engine->repeat_resident(huge, false, nullptr), contains_text("MiB are free"));
    CHECK(as_array(dose_of(*engine, awkward.patient, awkward.fields, awkward.grid)).maxCoeff() > 0);
}

}  // namespace
}  // namespace braggtrace::test

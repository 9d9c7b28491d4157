#include "kernels/plan/ct_box.hpp"

#include <random>

#include "kernels/stages/trace.hpp"
#include "tests/kernels/awkward_jobs.hpp"
#include "tests/kernels/fixtures.hpp"

namespace braggtrace::test {
namespace {

std::vector<std::int16_t> codes_within(const Volume<std::int16_t>& ct, const Eigen::AlignedBox3i& box) {
    std::vector<std::int16_t> codes;
    for (int k = box.min().z(); k <= box.max().z(); ++k)
        for (int j = box.min().y(); j <= box.max().y(); ++j)
            for (int i = box.min().x(); i <= box.max().x(); ++i) codes.push_back(ct(i, j, k));
    return codes;
}

/// Counts over the rays on the rim of a fan, which bound the others.
int differing_samples(const Fan& fan, const PatientView& one, const PatientView& other) {
    const FanGeometry& geometry = fan.geometry;
    int count = 0;
    for (int ray = 0; ray < geometry.rays(); ++ray) {
        const int column = ray % geometry.width;
        const int row = ray / geometry.width;
        if (column % (geometry.width - 1) != 0 && row % (geometry.height - 1) != 0) continue;
        for (int step = 0; step < geometry.planes() * fan.samples_per_step; ++step) {
            const Point place =
                sample_place(fan, column, row, step / fan.samples_per_step, step % fan.samples_per_step);
            if (one.sample(place).stopping_power != other.sample(place).stopping_power) ++count;
        }
    }
    return count;
}

TEST_CASE("The sampled box of a CT gives every ray what the whole CT does") {
    std::seed_seq seed{5};
    std::mt19937 random(seed);
    std::uniform_int_distribution<std::int16_t> any_code(tank_air, tank_bone);
    int cropped = 0;
    for (AwkwardJob& awkward : awkward_jobs()) {
        CAPTURE(awkward.name);
        Volume<std::int16_t>& ct = awkward.patient.codes;
        std::ranges::generate(ct.values, [&] { return any_code(random); });
        const Schedule schedule(awkward.job());
        const Eigen::AlignedBox3i box = sampled_box(schedule, ct.grid);
        const std::vector<std::int16_t> codes = codes_within(ct, box);
        if (!codes.empty() && codes.size() < ct.values.size()) ++cropped;
        for (const Fan& fan : schedule.fans)
            CHECK(differing_samples(fan, view_of(awkward.patient),
                                    view_of(awkward.patient, box, codes.data())) == 0);
    }
    CHECK(cropped > 0);
}

}  // namespace
}  // namespace braggtrace::test

#include <limits>
#include <random>

#include "core/physics/depth_dose.hpp"
#include "core/physics/shifter.hpp"
#include "kernels/plan/ct_box.hpp"
#include "tests/kernels/fixtures.hpp"

namespace braggtrace::test {
namespace {

/// The embedded base data, less one energy.
struct WaterWithout {
    std::vector<WaterRangeRow> ranges;
    std::vector<WaterDoseRow> doses;
    std::vector<WaterHaloRow> halos;

    explicit WaterWithout(double energy) {
        const WaterView all = embedded_water();
        const auto is_kept = [&](const auto& row) { return row.energy != energy; };
        std::copy_if(all.ranges, all.ranges + all.energies, std::back_inserter(ranges), is_kept);
        std::copy_if(all.doses, all.doses + all.energies * water_dose_rows, std::back_inserter(doses),
                     is_kept);
        std::copy_if(all.halos, all.halos + all.energies * water_halo_rows, std::back_inserter(halos),
                     is_kept);
    }
    WaterView view() const {
        return {ranges.data(), doses.data(), halos.data(), static_cast<int>(ranges.size())};
    }
};

void check_against_table(const MonteCarloTable& table, const WaterView& water) {
    CAPTURE(table.energy);
    const DepthDoseRecipe recipe = make_depth_dose_recipe(table.energy, 0, {}, water);
    // The tables hold means over bins, which at low energies are as wide as the peak.
    constexpr int samples = 8;
    Eigen::ArrayXd dose = Eigen::ArrayXd::Zero(table.dose.size());
    for (int i = 0; i < samples * dose.size(); ++i)
        dose[i / samples] += integral_depth_dose(
            recipe, water, static_cast<float>((i + 0.5) * table.bin_width / samples), Quantity::dose);
    dose /= samples * gray_mm2_per_mev_per_mm;
    CHECK_THAT((distal_80(dose) + 0.5) * table.bin_width, WithinAbs(table.range(), 0.3));
    CHECK_THAT(dose.maxCoeff(), WithinRel(table.dose.maxCoeff(), 0.02));
    CHECK((dose / table.dose - 1)
              .head(static_cast<int>(0.9 * table.range() / table.bin_width))
              .abs()
              .maxCoeff() < 0.01);
}

TEST_CASE("The base data follow the Monte Carlo tables") {
    for (const MonteCarloTable& table : monte_carlo_tables())
        if (table.energy >= 30) check_against_table(table, embedded_water());
}

TEST_CASE("An energy that is left out of the base data is predicted by its neighbours") {
    for (const MonteCarloTable& table : monte_carlo_tables()) {
        // The 250 MeV table, at the edge of the nuclear data, is 4 % low over its first millimetres.
        if (table.energy < 50 || table.energy > 220) continue;
        const WaterWithout reduced(table.energy);
        REQUIRE(reduced.view().energies == embedded_water().energies - 1);
        check_against_table(table, reduced.view());
    }
}

TEST_CASE("Energy spread lowers the peak, but keeps the energy and R80") {
    const auto curve = [](double sigma) {
        const DepthDoseRecipe recipe = make_depth_dose_recipe(100, sigma, {});
        return Eigen::ArrayXd(Eigen::ArrayXf::LinSpaced(1001, 0, 100)
                                  .unaryExpr([&](float depth) {
                                      return integral_depth_dose(recipe, embedded_water(), depth,
                                                                 Quantity::dose);
                                  })
                                  .cast<double>());
    };
    CHECK(curve(1.5).maxCoeff() < 0.75 * curve(0).maxCoeff());
    CHECK_THAT(curve(1.5).sum(), WithinRel(curve(0).sum(), 1e-3));
    CHECK_THAT(0.1 * distal_80(curve(1.5)), WithinAbs(0.1 * distal_80(curve(0)), 0.15));
}

TEST_CASE("One trace gives each layer the Fermi-Eyges variance") {
    const double range = GENERATE(40, 150, 300);
    const bool has_cavity = GENERATE(false, true);
    const auto material_at = [&](int step) {
        const bool is_special = has_cavity && step > 200 && step < 600;
        if (!is_special) return Material{1, 1};
        return step < 280 ? Material{1.6f, 2.4f} : Material{0.25f, 0.25f};
    };
    const double length = range / 1000;
    RayIntegrator ray(0);
    PhaseSpace exact;
    for (int step = 0; ray.depth() < 0.99 * range; ++step) {
        const Material material = material_at(step);
        const double power =
            material.scattering_power * water_scattering_power(range - ray.depth() - length / 2);
        exact = scattered(exact, static_cast<float>(length), static_cast<float>(power * length));
        ray.advance(static_cast<float>(length), material);
        CAPTURE(range, has_cavity, step);
        if (step % 100 == 99)
            CHECK_THAT(layer_scattering(range).variance(ray.point()),
                       WithinRel(exact.position_variance, 0.05f));
    }
}

TEST_CASE("Lexan causes more nuclear interactions than as much water, and less scattering") {
    const std::vector<Slab> lexan{{ShifterMaterial::lexan, 1.2, 20, 100}};
    const std::vector<Slab> water{{ShifterMaterial::water, 1, 20, 100}};
    const double range = water_range(100) + 10;
    // Worked from the cross-sections at 100 MeV: 0.02078 cm²/g over 0.9572, against 0.02013.
    CHECK_THAT(pass_shifters(lexan, range, 0).nuclear_ratio, WithinAbs(1.079, 0.002));
    CHECK_THAT(pass_shifters(water, range, 0).water_survival, WithinRel(std::exp(-0.02013 * 2), 1e-3));
    CHECK_THAT(pass_shifters(lexan, range, 0).scattering.angle_variance /
                   pass_shifters(water, range, 0).scattering.angle_variance,
               WithinRel(36.08 / 41.51 / 0.9572, 1e-4));
}

TEST_CASE("Each rung sums to one and has its variance, and a dose keeps both on the ladder") {
    const auto offsets = Eigen::ArrayXf::LinSpaced(2 * Rung::centre + 1, -Rung::centre, Rung::centre);
    for (const float variance : {0.0f, 0.1f, 0.5f, 0.9f, 7.0f, 100.0f, widest_variance}) {
        Eigen::ArrayXf taps = Eigen::ArrayXf::Zero(offsets.size());
        for (const Rung& rung : variance_ladder().rungs)
            taps += rung.share(variance) * Eigen::ArrayXf::Map(rung.taps, offsets.size());
        CHECK_THAT(taps.sum(), WithinAbs(1, 1e-5));
        CHECK_THAT((taps * offsets.square()).sum(), WithinAbs(variance, 1e-5 * (1 + variance)));
    }
}

TEST_CASE("The sampler is safe for any float") {
    Patient patient = water_tank(40, 30);
    patient.codes(1, 2, 1) = 32767;
    patient.codes(0, 0, 0) = tank_air;
    const PatientView view = view_of(patient);
    CHECK(view.sample({1, 2, 1}).stopping_power == Approx(1.6));
    CHECK(view.sample({0, 0, 0}).stopping_power == Approx(air_stopping_power));
    CHECK(view.sample({1.5f, 2, 1}).stopping_power == Approx(1.3));
    constexpr float infinity = std::numeric_limits<float>::infinity();
    for (const float far : {std::nanf(""), infinity, -infinity, 3e9f, -3e9f, 4.0f, -1.0f})
        for (const Point point : {Point{far, 1, 1}, Point{1, far, 1}, Point{1, 1, far}})
            CHECK(view.sample(point).stopping_power == air_stopping_power);

    std::seed_seq seed{7};
    std::mt19937 random(seed);
    const auto any_float = [&] { return std::bit_cast<float>(static_cast<std::uint32_t>(random())); };
    int implausible = 0;
    for (int trial = 0; trial < 100000; ++trial) {
        const float power = view.sample({any_float(), any_float(), any_float()}).stopping_power;
        if (!std::isfinite(power) || power < 0.001f || power > 1.601f) ++implausible;
    }
    CHECK(implausible == 0);
}

}  // namespace
}  // namespace braggtrace::test

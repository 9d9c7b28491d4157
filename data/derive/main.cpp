// Derives the water base data from the Monte Carlo tables. docs/methods.md describes the fits.

#include <fmt/format.h>
#include <fmt/os.h>

#include <Eigen/QR>
#include <algorithm>

#include "core/physics/water.hpp"
#include "data/derive/halo_fit.hpp"
#include "data/derive/monte_carlo_table.hpp"

namespace braggtrace {
namespace {

using Eigen::ArrayXd;
using Tables = std::vector<MonteCarloTable>;

constexpr auto credit =
    "# Written by derive-water from tables calculated with MCsquare (UCLouvain, Apache-2.0).";

/// The value at `depth` of a cubic fitted to the bins' means nearby. Its window is four bins at the surface
/// and the peak, where it only interpolates, and wider in the plateau, where it also takes out noise.
double smoothed(const MonteCarloTable& table, const ArrayXd& values, double depth) {
    const double calm = std::min(0.3 * depth, 0.15 * (table.range() - depth));
    const double half_window = std::max(calm / table.bin_width, depth < 2 * table.bin_width ? 4.0 : 2.5);
    const ArrayXd x = ArrayXd::LinSpaced(values.size(), 0.5, static_cast<double>(values.size()) - 0.5) -
                      depth / table.bin_width;
    const ArrayXd weights = (1 - (x / half_window).square()).max(0);
    Eigen::MatrixXd bin_means(values.size(), 4);
    bin_means << weights, weights * x, weights * (x.square() + 1.0 / 12), weights * (x.cube() + x / 4);
    return std::max(bin_means.householderQr().solve((weights * values).matrix())[0], 0.0);
}

double relative_depth(int row, int rows) {
    return double{water_extent} * row / (rows - 1);
}

void write_ranges(const Tables& tables, const std::filesystem::path& file) {
    auto out = fmt::output_file(file.string());
    out.print("{}\nenergy_mev,r80_mm\n", credit);
    for (const auto& table : tables) out.print("{},{:.4f}\n", table.energy, table.range());
}

void write_doses(const Tables& tables, const std::filesystem::path& file) {
    auto out = fmt::output_file(file.string());
    out.print("{}\nenergy_mev,depth_over_r80,dose_times_r80_over_energy,letd_kev_per_um\n", credit);
    for (const auto& table : tables) {
        const double range = table.range();
        for (int row = 0; row < water_dose_rows; ++row) {
            const double relative = relative_depth(row, water_dose_rows);
            // Too few protons get further than this to give a steady LET.
            const double let_depth = std::min(relative, 1.035) * range;
            out.print("{},{:.4f},{:.4f},{:.3f}\n", table.energy, relative,
                      smoothed(table, table.dose, relative * range) * range / table.energy,
                      smoothed(table, table.let, let_depth));
        }
    }
}

/// Birth rates at a tabulated energy: the mean of the slabs just above and just below it.
ArrayXd birth_rates(const Tables& tables, std::size_t index, double relative) {
    const auto of_slab = [&](std::size_t upper) {
        const double middle_range = (tables[upper].range() + tables[upper - 1].range()) / 2;
        const double behind = relative * middle_range - (tables[upper].range() - middle_range);
        return fit_birth_rates(tables[upper], tables[upper - 1], std::max(behind, 0.0));
    };
    return (of_slab(std::max<std::size_t>(index, 1)) + of_slab(std::min(index + 1, tables.size() - 1))) / 2;
}

void write_halos(const Tables& tables, const std::filesystem::path& file) {
    auto out = fmt::output_file(file.string());
    out.print("{}\nenergy_mev,depth_over_r80", credit);
    for (int i = 0; i < halo_classes; ++i) out.print(",share_{}_mm", halo_sigma(i));
    for (int i = 0; i < halo_classes; ++i) out.print(",born_per_mm_{}_rad", shifter_halo_angle(i));
    out.print("\n");
    for (std::size_t index = 0; index < tables.size(); ++index) {
        const MonteCarloTable& table = tables[index];
        for (int row = 0; row < water_halo_rows; ++row) {
            const double relative = relative_depth(row, water_halo_rows);
            const ArrayXd shares = fit_halo_shares(table, relative * table.range());
            const ArrayXd rates = birth_rates(tables, index, relative);
            out.print("{},{:.2f},{:.4f},{:.6f}\n", table.energy, relative, fmt::join(shares, ","),
                      fmt::join(rates, ","));
        }
    }
}

}  // namespace
}  // namespace braggtrace

int main(int argc, char** argv) try {
    if (argc != 3) throw std::invalid_argument("usage: derive-water WATER_TABLES_FOLDER OUTPUT_FOLDER");
    const auto tables = braggtrace::read_monte_carlo_tables(argv[1]);
    const std::filesystem::path folder = argv[2];
    braggtrace::write_ranges(tables, folder / "water_range.csv");
    braggtrace::write_doses(tables, folder / "water_dose.csv");
    braggtrace::write_halos(tables, folder / "water_halo.csv");
} catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    std::fputs("\n", stderr);
    return 2;
}

#pragma once

#include <Eigen/Core>
#include <filesystem>
#include <vector>

namespace braggtrace {

/// A monoenergetic beam of zero width in water, as scored by Monte Carlo in depth bins.
struct MonteCarloTable {
    double energy = 0;     ///< MeV
    double bin_width = 0;  ///< mm
    Eigen::ArrayXd dose;   ///< MeV per proton and mm
    Eigen::ArrayXd let;    ///< keV/µm
    Eigen::ArrayXd radii;  ///< mm
    /// The share of each depth bin's dose (rows) within each radius (columns).
    Eigen::ArrayXXd enclosed;

    double depth(Eigen::Index bin) const { return (static_cast<double>(bin) + 0.5) * bin_width; }
    double range() const;
    /// The enclosed shares, averaged by dose over the depths within `half_width` of `centre`.
    Eigen::ArrayXd enclosed_near(double centre, double half_width) const;
};

/// The depth, in bins from the first bin's centre, at which a depth dose has fallen to 80 % of its peak.
double distal_80(const Eigen::ArrayXd& dose);

/// Reads the files named like `070MeV.csv` in a folder, by rising energy.
std::vector<MonteCarloTable> read_monte_carlo_tables(const std::filesystem::path& folder);

}  // namespace braggtrace

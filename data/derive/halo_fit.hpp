#pragma once

#include <Eigen/Core>

#include "data/derive/monte_carlo_table.hpp"

namespace braggtrace {

/// A radial dose profile as concentric Gaussians, the first of which is the Coulomb core.
struct GaussianMixture {
    Eigen::ArrayXd variances;  ///< per axis, mm²
    Eigen::ArrayXd shares;

    /// The share within each radius, after a blur by `extra_variance`.
    Eigen::ArrayXd enclosed(const Eigen::ArrayXd& radii, double extra_variance) const;
};

/// As many Gaussians as it takes to follow a table's profile at a depth in mm.
GaussianMixture fit_profile(const MonteCarloTable& table, double depth);

/// The share of each halo class (see halo_sigma) at a depth in mm.
Eigen::ArrayXd fit_halo_shares(const MonteCarloTable& table, double depth);

/// The halo born in the slab of water that slows the `upper` energy down to the `lower`: the share per mm of
/// each angle (see shifter_halo_angle), at a depth in mm behind the slab.
Eigen::ArrayXd fit_birth_rates(const MonteCarloTable& upper, const MonteCarloTable& lower, double depth);

}  // namespace braggtrace

#pragma once

#include <optional>

#include "core/volume.hpp"

namespace braggtrace {

/// Evaluated minus reference dose, in Gy, at the reference's voxels above a threshold.
struct DoseDifference {
    double reference_maximum = 0;
    std::size_t points = 0;
    /// How many of the points lie off the evaluated grid. The figures below leave them out.
    std::size_t points_outside = 0;
    double mean = 0;
    double mean_absolute = 0;
    /// With its sign.
    double largest = 0;
    Eigen::Vector3d largest_at = Eigen::Vector3d::Zero();
    /// Of the mean dose where the reference exceeds 80 % of its maximum: an error in output shows here.
    double high_dose_percent = 0;
};

DoseDifference dose_difference(const Volume<float>& reference, const Volume<float>& evaluated,
                               double threshold_percent);

/// How much deeper the evaluated dose of one beam reaches than the reference's, in mm of the patient.
struct RangeDifference {
    int rays = 0;
    double median = 0;
    /// The 5th and the 95th percentile of the rays.
    double low = 0;
    double high = 0;
};

/// Compares where each dose falls to 80 % of its own peak along rays, 2 mm apart, that meet at least half of
/// the reference's maximum. Empty if no such ray ends inside both grids.
std::optional<RangeDifference> range_difference(const Volume<float>& reference,
                                                const Volume<float>& evaluated,
                                                const Eigen::Vector3d& beam_direction);

}  // namespace braggtrace

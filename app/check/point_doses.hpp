#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "app/dose_case.hpp"

namespace braggtrace {

/// The plan's BeamDose at its specification point, for one fraction.
struct PointDose {
    /// A beam's label, or that of the sum of the beams that share a point.
    std::string label;
    Eigen::Vector3d point;
    double planned = 0;
    /// Nothing if it is not known which type `planned` has.
    std::optional<DoseType> type;
    /// Ours, physical. Nothing if the point lies off the dose grid.
    std::optional<double> calculated;
    /// The planned dose of all the beams that share the point. Differences are judged against it, so that a
    /// beam which only grazes the point does not fail on next to nothing.
    double planned_sum = 0;

    /// Ours minus the plan's, if that is read as this type, in per cent of `planned_sum`.
    double difference_percent(DoseType reading) const;
    /// Nothing where no verdict can be given.
    std::optional<bool> passed(double tolerance_percent) const;
};

struct PointDoses {
    std::vector<PointDose> rows;
    /// How the type of BeamDose was settled, as a sentence.
    std::string reading;
};

/// `beam_doses` are ours, physical and for all fractions. The user's `stated_type` comes before the plan's,
/// and that before the habit of the plan's maker.
PointDoses compare_point_doses(const Plan& plan, std::span<const Volume<float>> beam_doses,
                               std::optional<DoseType> stated_type);

}  // namespace braggtrace

#include "app/check/point_doses.hpp"

#include <cmath>
#include <map>

#include "app/comparison.hpp"
#include "core/analysis/sampling.hpp"
#include "io/text.hpp"

namespace braggtrace {
namespace {

struct BeamDoseReading {
    std::optional<DoseType> type;
    std::string reason;
};

BeamDoseReading read_beam_dose_type(const Plan& plan, const Prescription& group,
                                    std::optional<DoseType> stated) {
    if (stated) return {stated, "as --beam-dose-type states"};
    if (group.dose_type == "PHYSICAL") return {DoseType::physical, "as the plan states"};
    if (group.dose_type == "EFFECTIVE") return {DoseType::effective, "as the plan states"};
    const std::string maker = lower_case(plan.manufacturer);
    if (maker.find("raysearch") != std::string::npos) {
        return {DoseType::physical, "as RaySearch's RayStation writes it; the plan does not state its type"};
    }
    if (maker.find("varian") != std::string::npos) {
        return {DoseType::effective, "as Varian's Eclipse writes it; the plan does not state its type"};
    }
    return {};
}

std::string describe_reading(const BeamDoseReading& reading) {
    if (!reading.type) {
        return "The plan does not state whether BeamDose is physical or effective dose, and its maker's "
               "habit is not known. Both readings are shown, with no verdict; state the type with "
               "--beam-dose-type.";
    }
    return fmt::format(
        "BeamDose is read as {}, {}.",
        reading.type == DoseType::physical ? "physical dose" : "effective dose with an RBE of 1.1",
        reading.reason);
}

/// Adds the rows of the beams that share a point, and their sum.
void add_with_sum(std::vector<PointDose> beams, const std::string& sum_label, std::vector<PointDose>& rows) {
    PointDose sum{sum_label, beams.front().point, 0, beams.front().type, 0};
    for (const PointDose& beam : beams) {
        sum.planned += beam.planned;
        sum.calculated = beam.calculated ? std::optional(*sum.calculated + *beam.calculated) : std::nullopt;
    }
    if (beams.size() > 1) beams.push_back(sum);
    for (PointDose& row : beams) row.planned_sum = sum.planned;
    if (sum.planned > 0) rows.insert(rows.end(), beams.begin(), beams.end());
}

}  // namespace

double PointDose::difference_percent(DoseType reading) const {
    return 100 * (calculated.value() * type_factor(DoseType::physical, reading) - planned) / planned_sum;
}

std::optional<bool> PointDose::passed(double tolerance_percent) const {
    if (!type || !calculated) return std::nullopt;
    return std::abs(difference_percent(*type)) <= tolerance_percent;
}

PointDoses compare_point_doses(const Plan& plan, std::span<const Volume<float>> beam_doses,
                               std::optional<DoseType> stated_type) {
    using SharedPoint = std::tuple<int, std::array<double, 3>, std::optional<DoseType>>;
    std::map<SharedPoint, std::vector<PointDose>> by_point;
    PointDoses result;
    for (std::size_t n = 0; n < plan.beams.size(); ++n) {
        const Beam& beam = plan.beams[n];
        for (const Prescription& group : beam.prescriptions) {
            if (!group.dose || !group.dose_point) continue;
            const BeamDoseReading reading = read_beam_dose_type(plan, group, stated_type);
            if (const std::string sentence = describe_reading(reading);
                result.reading.find(sentence) == std::string::npos) {
                result.reading += (result.reading.empty() ? "" : " ") + sentence;
            }
            const Eigen::Vector3d& point = *group.dose_point;
            PointDose row{beam.label(), point, *group.dose, reading.type, std::nullopt};
            if (const float all_fractions = sample_at(beam_doses[n], point, -1); all_fractions >= 0) {
                row.calculated = all_fractions * group.meterset.value() / beam.total_meterset();
            }
            by_point[{group.fraction_group, {point.x(), point.y(), point.z()}, reading.type}].push_back(row);
        }
    }
    for (const auto& [shared, beams] : by_point) {
        add_with_sum(beams, fmt::format("sum of these {} beams", beams.size()), result.rows);
    }
    return result;
}

}  // namespace braggtrace

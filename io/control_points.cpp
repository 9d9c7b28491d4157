#include "io/control_points.hpp"

#include <dcmtk/dcmdata/dctag.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "io/plan_values.hpp"
#include "io/text.hpp"

namespace braggtrace {
namespace {

constexpr double pose_tolerance = 0.01;  // degrees or mm

/// The range shifters of a beam. A setting holds until a control point changes it.
class ShifterSettings {
  public:
    explicit ShifterSettings(const DicomItem& beam) {
        for (const DicomItem& item : beam.items(DCM_RangeShifterSequence)) {
            const auto [entry, is_new] = shifters_.try_emplace(item.integer(DCM_RangeShifterNumber));
            if (!is_new) throw item.error(DCM_RangeShifterNumber, "is used twice; number the shifters apart");
            if (item.text(DCM_RangeShifterType) == "ANALOG") analog_.insert(entry->first);
            entry->second = {item.text(DCM_RangeShifterID), "", {}, {}};
        }
        stated_count_ = beam.optional_integer(DCM_NumberOfRangeShifters).value_or(0);
    }

    void update(const DicomItem& point) {
        for (const DicomItem& item : point.items(DCM_RangeShifterSettingsSequence)) {
            const int number = item.integer(DCM_ReferencedRangeShifterNumber);
            PlanShifter& shifter = shifters_[number];
            const auto thickness = number_within(item, DCM_RangeShifterWaterEquivalentThickness, 0, 500);
            const auto distance = number_within(item, DCM_IsocenterToRangeShifterDistance, -3000, 3000);
            std::string setting = item.text(DCM_RangeShifterSetting);
            if (setting.empty()) setting = thickness > 0 && shifter.setting.empty() ? "IN" : shifter.setting;
            // Wedges at the start of their travel may still be in the beam.
            if (analog_.contains(number) && thickness > 0 && parse_number(setting) == 0) setting = "IN";
            // Another choice of slabs has another thickness.
            if (setting != shifter.setting && !is_in_or_out(setting)) shifter.water_equivalent.reset();
            shifter.setting = setting;
            // Exporters write zero, or a negative distance, for what they do not know.
            if (thickness > 0) shifter.water_equivalent = thickness;
            if (distance > 0) shifter.distance = distance;
        }
        if (shifters_.size() > 32)
            throw point.error(DCM_RangeShifterSettingsSequence, "passes the limit of 32");
    }

    std::vector<PlanShifter> in_beam(Beam& beam) const {
        if (std::cmp_greater(stated_count_, shifters_.size())) {
            beam.mark_unsupported("counts a range shifter that its RangeShifterSequence lacks");
        }
        std::vector<PlanShifter> inserted;
        for (const auto& [number, shifter] : shifters_) {
            if (!is_out(shifter)) inserted.push_back(shifter);
        }
        return inserted;
    }

  private:
    static bool is_in_or_out(const std::string& setting) {
        return lower_case(setting) == "in" || lower_case(setting) == "out" || setting == "1";
    }

    /// A row of slabs is set by one digit for each.
    static bool is_out(const PlanShifter& shifter) {
        const std::string setting = lower_case(shifter.setting);
        return setting == "out" || setting == "off" || setting == "none" || parse_number(setting) == 0;
    }

    std::map<int, PlanShifter> shifters_;
    std::set<int> analog_;
    int stated_count_ = 0;
};

/// The value that the control points agree on. A beam in which it changes is marked as moving.
std::optional<double> steady_value(std::span<const DicomItem> points, const DcmTagKey& tag, bool is_angle,
                                   Beam& beam) {
    const double limit = is_angle ? 720 : max_room_coordinate;
    std::optional<double> first;
    for (const DicomItem& point : points) {
        const std::optional<double> value = number_within(point, tag, -limit, limit);
        if (!value) continue;
        if (!first) first = value;
        const double change = is_angle ? std::remainder(*value - *first, 360) : *value - *first;
        if (std::abs(change) > pose_tolerance) {
            beam.mark_unsupported(fmt::format("is an arc or moves ({} changes)", DcmTag(tag).getTagName()));
        }
    }
    return first;
}

void read_beam_pose(std::span<const DicomItem> points, Beam& beam) {
    const auto angle = [&](const DcmTagKey& tag) { return steady_value(points, tag, true, beam); };
    const auto gantry = angle(DCM_GantryAngle);
    const auto couch = angle(DCM_PatientSupportAngle);
    if (!gantry) beam.mark_unsupported("has no GantryAngle");
    if (!couch) beam.mark_unsupported("has no PatientSupportAngle");
    beam.angles = {gantry.value_or(0), angle(DCM_BeamLimitingDeviceAngle).value_or(0), couch.value_or(0),
                   angle(DCM_TableTopPitchAngle).value_or(0), angle(DCM_TableTopRollAngle).value_or(0)};
    for (const DcmTagKey& tag : {DCM_GantryPitchAngle, DCM_TableTopEccentricAngle, DCM_HeadFixationAngle}) {
        if (std::abs(std::remainder(angle(tag).value_or(0), 360)) > pose_tolerance) {
            beam.mark_unsupported(fmt::format("has a {} other than 0", DcmTag(tag).getTagName()));
        }
    }
    for (const DcmTagKey& tag :
         {DCM_TableTopVerticalPosition, DCM_TableTopLongitudinalPosition, DCM_TableTopLateralPosition}) {
        steady_value(points, tag, false, beam);
    }
    for (const DicomItem& point : points) {
        const auto isocentre = optional_point(point, DCM_IsocenterPosition);
        if (!beam.isocentre) beam.isocentre = isocentre;
        if (isocentre && (*isocentre - *beam.isocentre).norm() > pose_tolerance) {
            beam.mark_unsupported("moves (IsocenterPosition changes)");
        }
    }
}

/// The spots that have weight. Their `share` is still the weight.
std::vector<PlanSpot> read_weighted_spots(const DicomItem& point, std::size_t& spots_left) {
    const auto over_limit = [&] {
        return point.error(
            DCM_ScanSpotMetersetWeights,
            fmt::format("takes the plan over the limit of {} spots; split the plan", max_spots));
    };
    if (point.value_count(DCM_ScanSpotMetersetWeights) > max_spots ||
        point.value_count(DCM_ScanSpotPositionMap) > 2 * max_spots)
        throw over_limit();
    const std::vector<double> weights = point.numbers(DCM_ScanSpotMetersetWeights);
    const std::optional<int> count = point.optional_integer(DCM_NumberOfScanSpotPositions);
    const std::size_t weighted = weights.size() - std::ranges::count(weights, 0.0);
    if (weighted > spots_left) throw over_limit();
    if (weighted == 0) return {};
    spots_left -= weighted;

    const std::vector<double> positions = coordinates_of(point, DCM_ScanSpotPositionMap);
    if (positions.size() != 2 * weights.size() || (count && std::cmp_not_equal(*count, weights.size()))) {
        throw point.error(
            DCM_ScanSpotPositionMap,
            fmt::format("has {} coordinates for {} weights, and NumberOfScanSpotPositions is {}; "
                        "export the plan again",
                        positions.size(), weights.size(), count.value_or(0)));
    }
    std::vector<PlanSpot> spots;
    spots.reserve(weighted);
    for (std::size_t i = 0; i < weights.size(); ++i) {
        if (weights[i] < 0 || weights[i] > max_meterset) {
            throw point.error(
                DCM_ScanSpotMetersetWeights,
                fmt::format("holds the weight {:g}; correct the plan and export it again", weights[i]));
        }
        if (weights[i] == 0) continue;
        spots.push_back(
            {static_cast<float>(positions[2 * i]), static_cast<float>(positions[2 * i + 1]), weights[i]});
    }
    return spots;
}

double summed_shares(const std::vector<Layer>& layers) {
    double sum = 0;
    for (const Layer& layer : layers) {
        for (const PlanSpot& spot : layer.spots) sum += spot.share;
    }
    return sum;
}

/// Turns weights into shares of the meterset. `delivers` says whether each layer's cumulative weight rises.
void normalise_weights(const DicomItem& item, const std::vector<bool>& delivers, Beam& beam) {
    const double sum = summed_shares(beam.layers);
    const double total =
        number_within(item, DCM_FinalCumulativeMetersetWeight, 0, max_meterset).value_or(sum);
    const auto is_total = [&](double weight) { return std::abs(weight - total) <= 0.005 * total; };

    // Scripts leave cumulative weights meaningless, so they decide only where they account for a surplus: a
    // closing control point that repeats its layer's weights.
    if (!is_total(sum)) {
        std::vector<Layer> delivered;
        for (std::size_t i = 0; i < delivers.size(); ++i) {
            if (delivers[i]) delivered.push_back(beam.layers[i]);
        }
        if (total == 0 || !is_total(summed_shares(delivered))) {
            beam.mark_unsupported(fmt::format(
                "has ScanSpotMetersetWeights that add up to {:g} but a FinalCumulativeMetersetWeight of {:g}",
                sum, total));
            return;
        }
        beam.layers = std::move(delivered);
    }
    for (Layer& layer : beam.layers) {
        for (PlanSpot& spot : layer.spots) spot.share /= total;
    }
}

}  // namespace

void read_control_points(const DicomItem& item, Beam& beam, std::size_t& spots_left) {
    std::vector<DicomItem> points = item.items(DCM_IonControlPointSequence);
    if (points.empty() || points.size() > max_control_points) {
        throw item.error(DCM_IonControlPointSequence,
                         fmt::format("has {} items, but must have from 1 to the limit of {}", points.size(),
                                     max_control_points));
    }
    for (std::size_t i = 0; i < points.size(); ++i)
        points[i] = points[i].named(fmt::format("control point {}", i));
    read_beam_pose(points, beam);

    ShifterSettings shifters(item);
    std::optional<double> energy;
    std::vector<bool> delivers;
    for (std::size_t i = 0; i < points.size(); ++i) {
        const DicomItem& point = points[i];
        if (const auto stated = number_within(point, DCM_NominalBeamEnergy, 0, 1000)) energy = stated;
        shifters.update(point);
        std::vector<PlanSpot> spots = read_weighted_spots(point, spots_left);
        if (spots.empty()) continue;
        if (!energy) throw point.error(DCM_NominalBeamEnergy, "is missing; export the plan again");
        beam.layers.push_back({*energy, shifters.in_beam(beam), std::move(spots)});
        delivers.push_back(i + 1 < points.size() &&
                           points[i + 1].optional_number(DCM_CumulativeMetersetWeight) >
                               point.optional_number(DCM_CumulativeMetersetWeight));
    }
    if (!beam.layers.empty()) normalise_weights(item, delivers, beam);
}

}  // namespace braggtrace

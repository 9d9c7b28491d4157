#pragma once

#include <fmt/core.h>

#include <cmath>

#include "io/dicom_file.hpp"

namespace braggtrace {

// The limits on a plan, well above clinical sizes.
inline constexpr std::size_t max_beams = 500;
inline constexpr std::size_t max_control_points = 20'000;  ///< of a beam
inline constexpr std::size_t max_spots = 5'000'000;        ///< of a plan
inline constexpr std::size_t max_block_points = 20'000;    ///< of a beam
inline constexpr int max_fractions = 1000;
inline constexpr double max_room_coordinate = 10'000;  ///< mm
inline constexpr double max_meterset = 1e16;

/// BeamDoseSpecificationPoint is retired, but planning systems go on writing it.
inline DcmTagKey beam_dose_point_tag() {
    return {0x300a, 0x0082};
}

/// Refuses a number outside the range.
inline std::optional<double> number_within(const DicomItem& item, const DcmTagKey& tag, double lowest,
                                           double highest) {
    const std::optional<double> value = item.optional_number(tag);
    if (value && (*value < lowest || *value > highest)) {
        throw item.error(
            tag, fmt::format("is {:g}, outside {:g} to {:g}; correct the plan and export it again", *value,
                             lowest, highest));
    }
    return value;
}

/// Refuses coordinates that are not on the scale of a treatment room.
inline std::vector<double> coordinates_of(const DicomItem& item, const DcmTagKey& tag) {
    std::vector<double> values = item.numbers(tag);
    for (const double value : values) {
        if (std::abs(value) <= max_room_coordinate) continue;
        throw item.error(tag, fmt::format("holds {:g} mm, beyond ±{:g}; correct the plan and export it again",
                                          value, max_room_coordinate));
    }
    return values;
}

inline std::optional<Eigen::Vector3d> optional_point(const DicomItem& item, const DcmTagKey& tag) {
    if (coordinates_of(item, tag).empty()) return std::nullopt;
    return item.point(tag);
}

}  // namespace braggtrace

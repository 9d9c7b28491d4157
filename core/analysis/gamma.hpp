#pragma once

#include <cstddef>
#include <vector>

#include "core/volume.hpp"

namespace braggtrace {

struct GammaCriterion {
    double dose_percent = 3;
    double distance = 2;  ///< mm
    /// Whether `dose_percent` is of the reference dose at each point, or of the reference's maximum.
    bool local = false;
    /// The reference's voxels above this share of its maximum are the points that count.
    double threshold_percent = 10;
};

struct GammaResult {
    std::size_t points = 0;
    /// Where the points that fail are stored in the reference.
    std::vector<std::size_t> failed;

    /// 0 if there are no points, so that an empty reference never passes.
    double pass_percent() const {
        return points == 0 ? 0
                           : 100 * static_cast<double>(points - failed.size()) / static_cast<double>(points);
    }
};

/// Low's gamma test at the reference's voxels, against the trilinear interpolation of the evaluated dose.
/// The grids may differ in any way. A point with no evaluated dose within reach fails.
GammaResult gamma_test(const Volume<float>& reference, const Volume<float>& evaluated,
                       const GammaCriterion& criterion);

inline constexpr float gamma_cap = 2;
inline constexpr float gamma_not_counted = -1;

/// Gamma itself, to within 0.01 and up to `gamma_cap`, at each voxel of `reference`. That may be a part of
/// the reference dose, so the maximum of the whole is given apart.
Volume<float> gamma_map(const Volume<float>& reference, float reference_maximum,
                        const Volume<float>& evaluated, const GammaCriterion& criterion);

}  // namespace braggtrace

#include "app/report/profiles.hpp"

#include <algorithm>
#include <cmath>

#include "app/descriptions.hpp"
#include "app/report/planes.hpp"
#include "core/analysis/regions.hpp"

namespace braggtrace {
namespace {

/// Along `direction` through `point`, as far as the first dose is worth seeing. Distances count from `zero`.
Html profile_chart(const std::vector<ProfiledDose>& doses, const Eigen::Vector3d& point,
                   const Eigen::Vector3d& direction, const Eigen::Vector3d& zero, const std::string& label,
                   const std::string& unit) {
    const double at_point = direction.dot(point - zero);
    const auto dose_along = [&](const Planes::Map& map, double place) -> double {
        return map(point + (place - at_point) * direction);
    };
    const Planes::Map first = interpolated(*doses.front().dose);
    const double faint = 0.05 * dose_along(first, at_point);
    Axis x{label, at_point, at_point};
    for (int away = -600; away <= 600; ++away) {
        if (dose_along(first, at_point + away) > faint)
            x = {label, std::min(x.low, at_point + away), at_point + away};
    }
    x.low -= 10;
    x.high += 10;

    Axis y{fmt::format("Dose, {}", unit), 0, 1e-6};
    std::vector<Curve> curves;
    for (const ProfiledDose& dose : doses) {
        const Planes::Map map = interpolated(*dose.dose);
        Curve& curve = curves.emplace_back(Curve{dose.pen, {}});
        constexpr int steps = 300;
        for (int n = 0; n <= steps; ++n) {
            const double place = std::lerp(x.low, x.high, static_cast<double>(n) / steps);
            curve.points.push_back({place, dose_along(map, place)});
            y.high = std::fmax(y.high, 1.08 * curve.points.back()[1]);
        }
    }
    return chart(x, y, curves, 264, 180);
}

}  // namespace

Html profiles_figure(const Html& caption, const std::vector<ProfiledDose>& doses, const std::string& unit,
                     const Eigen::Isometry3d& patient_from_gantry) {
    const Eigen::Vector3d point = high_dose_centre(*doses.front().dose);
    const Eigen::Matrix3d axes = patient_from_gantry.linear();
    const auto along = [&](const Eigen::Vector3d& direction, const std::string& label) {
        return profile_chart(doses, point, direction, patient_from_gantry.translation(), label, unit);
    };
    Html legend;
    for (const ProfiledDose& dose : doses) legend += legend_entry(dose.pen, dose.name);
    return html(R"(<figure><figcaption>{}</figcaption><div class="legend">{})"
                "<small>through {} mm</small></div><div class=\"row\">{}{}{}</div></figure>\n",
                caption, legend, point_text(point), along(-axes.col(2), "Depth past the isocentre, mm"),
                along(axes.col(0), "Across the beam, gantry X, mm"),
                along(axes.col(1), "Across the beam, gantry Y, mm"));
}

}  // namespace braggtrace

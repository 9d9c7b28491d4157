#include "app/report/planes.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "app/report/chart.hpp"
#include "core/analysis/regions.hpp"
#include "core/analysis/sampling.hpp"
#include "core/parallel.hpp"

namespace braggtrace {
namespace {

/// A view is this many SVG units wide, with two pixels to each.
constexpr int view_units = 240;
constexpr int view_pixels = 2 * view_units;
constexpr float no_value = std::numeric_limits<float>::quiet_NaN();

/// How radiologists look at a plane: the patient axes that run right and down, and the letters at the edges.
struct Orientation {
    const char* name;
    int right;
    int down;
    int down_sign;
    std::array<const char*, 4> left_right_top_bottom;

    int normal() const { return 3 - right - down; }
};
constexpr std::array<Orientation, 3> view_orientations{{{"Axial", 0, 1, 1, {"R", "L", "A", "P"}},
                                                        {"Coronal", 0, 2, -1, {"R", "L", "S", "I"}},
                                                        {"Sagittal", 1, 2, -1, {"A", "P", "S", "I"}}}};

Grid view_grid(const Orientation& orientation, const Eigen::Vector3d& point,
               const Eigen::AlignedBox3d& region) {
    const double pixel = (region.sizes().maxCoeff() + 40) / view_pixels;
    Grid view{{view_pixels, view_pixels, 1}, region.center()};
    view.steps << pixel * Eigen::Vector3d::Unit(orientation.right),
        pixel * orientation.down_sign * Eigen::Vector3d::Unit(orientation.down),
        Eigen::Vector3d::Unit(orientation.normal());
    view.origin -= view.steps * view.index_box().center();
    view.origin[orientation.normal()] = point[orientation.normal()];
    return view;
}

Html view_image(const Grid& view, const Planes::Map& map, const ColourScale& scale) {
    std::vector<std::uint8_t> pixels(view.voxel_count());
    for (std::size_t n = 0; n < pixels.size(); ++n) pixels[n] = scale.index(map(voxel_centre(view, n)));
    return html(R"(<image width="{0}" height="{0}" href="{1}"/>)", view_units,
                png_data_url(pixels, view_pixels, scale.palette));
}

/// The edges between the pixels inside a structure and those outside, as an SVG path in pixels.
std::string outline_path(const Structure& structure, const Grid& view) {
    std::string path;
    // A row's top edge is drawn wherever it differs from the row above, so both rows' ends are merged.
    std::vector<std::vector<int>> ends(view_pixels + 1);
    for (const VoxelRun& run : rasterise_slice(structure, view, 0)) {
        for (const int end : {run.begin, run.end}) {
            if (end > 0 && end < view_pixels) path += fmt::format("M{} {}v1", end, run.row);
            ends[run.row].push_back(end);
            ends[run.row + 1].push_back(end);
        }
    }
    for (int row = 1; row < view_pixels; ++row) {
        std::vector<int>& xs = ends[row];
        std::ranges::sort(xs);
        for (std::size_t n = 0; n < xs.size(); n += 2) {
            if (xs[n] < xs[n + 1]) path += fmt::format("M{} {}H{}", xs[n], row, xs[n + 1]);
        }
    }
    return path;
}

Html view_annotations(const Orientation& orientation, const Grid& view, const Eigen::Vector3d& point) {
    const auto& [left, right, top, bottom] = orientation.left_right_top_bottom;
    const double units_per_mm = 0.5 / view.spacing().x();
    const double bar = round_step(25 / units_per_mm);
    const Eigen::Vector3d mark = 0.5 * ((view.index_from_patient() * point).array() + 0.5);
    return html(R"(<text x="1" y="-4">{}, {} = {:.1f} mm</text><g class="annotation">)"
                R"(<g text-anchor="middle"><text x="8" y="124">{}</text><text x="232" y="124">{}</text>)"
                R"(<text x="120" y="13">{}</text><text x="120" y="235">{}</text></g>)"
                R"(<text x="5" y="228">{:g} mm</text><rect x="5" y="232" width="{:.1f}" height="2"/>)"
                R"(<circle cx="{:.1f}" cy="{:.1f}" r="1.2"/></g>)",
                orientation.name, std::string(1, "xyz"[orientation.normal()]), point[orientation.normal()],
                left, right, top, bottom, bar, bar * units_per_mm, mark.x(), mark.y());
}

/// The value of the voxel that holds each point.
template <class T>
auto nearest_voxel(const Volume<T>& volume) {
    return [&volume, index_from_patient = volume.grid.index_from_patient()](const Eigen::Vector3d& point) {
        const Eigen::Array3d index = (index_from_patient * point).array().round();
        if (!covers(volume.grid, index.cast<float>())) return no_value;
        const Eigen::Array3i voxel = index.cast<int>();
        return static_cast<float>(volume(voxel.x(), voxel.y(), voxel.z()));
    };
}

/// CT numbers. An override is shown as tissue of its stopping power would be, roughly.
Planes::Map ct_numbers(const Patient& patient) {
    return [&patient, code_at = nearest_voxel(patient.codes)](const Eigen::Vector3d& point) {
        const float code = code_at(point);
        if (std::isnan(code) || code >= air_hu) return code;
        return 1000 * (patient.material(static_cast<int>(code)).stopping_power - 1);
    };
}

}  // namespace

Planes::Planes(const std::string& id, const Anatomy& anatomy, const Eigen::Vector3d& point,
               const Eigen::AlignedBox3d& region)
    : id_(id), point_(point) {
    std::array<Html, 3> definitions;
    std::vector<std::array<bool, 3>> shown(anatomy.structures.size());
    parallel_for(3, [&](int v) {
        views_[v] = view_grid(view_orientations[v], point, region.merged(Eigen::AlignedBox3d(point)));
        Html outlines;
        for (std::size_t n = 0; n < anatomy.structures.size(); ++n) {
            const std::string path = outline_path(anatomy.structures[n], views_[v]);
            shown[n][v] = !path.empty();
            if (path.empty()) continue;
            outlines +=
                html(R"(<use href="#{0}-{1}-{2}" stroke="#000" stroke-width="4" stroke-opacity="0.6"/>)"
                     R"(<g stroke="{3}" stroke-width="2.8"><path id="{0}-{1}-{2}" d="{4}"/></g>)",
                     id, v, n, distinct_colour(n), path);
        }
        definitions[v] = html(
            R"(<g id="{0}-{1}-under"><rect width="{2}" height="{2}"/>{3}</g>)"
            R"svg(<g id="{0}-{1}-over"><g transform="scale(0.5)" stroke-linecap="round">{4}</g>{5}</g>)svg",
            id, v, view_units, view_image(views_[v], ct_numbers(*anatomy.patient), ct_scale()), outlines,
            view_annotations(view_orientations[v], views_[v], point));
    });
    Html legend;
    for (std::size_t n = 0; n < shown.size(); ++n) {
        if (shown[n] != std::array<bool, 3>{})
            legend += legend_entry({distinct_colour(n)}, anatomy.structures[n].name);
    }
    backdrop_ = html(R"(<svg class="definitions"><defs>{}{}{}</defs></svg><p class="legend">{}</p>)",
                     definitions[0], definitions[1], definitions[2], legend);
}

Html Planes::figure(const Html& caption, const Map& map, const ColourScale& scale) const {
    std::array<Html, 3> views;
    parallel_for(3, [&](int v) {
        views[v] = html(R"(<svg viewBox="0 -14 {0} {5}" role="img" aria-label="{1} plane">)"
                        R"(<use href="#{2}-{3}-under"/>{4}<use href="#{2}-{3}-over"/></svg>)",
                        view_units, view_orientations[v].name, id_, v, view_image(views_[v], map, scale),
                        view_units + 14);
    });
    return html("<figure><figcaption>{}</figcaption><div class=\"row planes\">{}{}{}{}</div></figure>\n",
                caption, views[0], views[1], views[2], scale.bar());
}

Volume<float> Planes::crossed_voxels(const Volume<float>& volume) const {
    const Eigen::Array3f half_voxel = 0.501f * volume.grid.steps.cwiseAbs().rowwise().sum().cast<float>();
    const Grid around_point{.origin = point_};
    Volume<float> crossed(volume.grid, 0);
    for_each_voxel_above(volume, 0, around_point,
                         [&](int /*slice*/, std::size_t offset, const Eigen::Array3f& away) {
                             if ((away.abs() <= half_voxel).any())
                                 crossed.values[offset] = volume.values[offset];
                         });
    return crossed;
}

Planes::Map interpolated(const Volume<float>& volume) {
    return [&volume, index_from_patient = volume.grid.index_from_patient()](const Eigen::Vector3d& point) {
        return sample(volume, (index_from_patient * point).cast<float>(), no_value);
    };
}

Planes::Map voxel_by_voxel(const Volume<float>& volume, float nothing) {
    return [value_at = nearest_voxel(volume), nothing](const Eigen::Vector3d& point) {
        const float value = value_at(point);
        return value == nothing ? no_value : value;
    };
}

Eigen::AlignedBox3d region_to_show(const Volume<float>& dose) {
    const Eigen::AlignedBox3d box = box_around(points_above(dose, 0.1));
    return box.isEmpty() ? dose.grid.index_box().transformed(dose.grid.patient_from_index()) : box;
}

}  // namespace braggtrace

#include "core/spot_axes.hpp"

#include <algorithm>
#include <limits>

#include "core/parallel.hpp"
#include "core/physics/shifter.hpp"

namespace braggtrace {
namespace {

constexpr double far_away = std::numeric_limits<double>::infinity();

/// A stretch of a spot's axis, by the distance downstream of the isocentre plane, mm.
struct AxisStretch {
    double from = -far_away;
    double to = far_away;

    bool empty() const { return !(from < to); }
};

/// A spot's axis in the CT's index coordinates.
struct SpotAxis {
    Eigen::Vector3d origin;     ///< on the isocentre plane
    Eigen::Vector3d direction;  ///< for each mm downstream

    Eigen::Vector3d at(double downstream) const { return origin + downstream * direction; }

    AxisStretch within(const Eigen::AlignedBox3d& box, AxisStretch stretch) const {
        for (int i = 0; i < 3; ++i) {
            // An axis along a face would give 0 / 0.
            const double per_index = 1 / (direction[i] != 0 ? direction[i] : 1e-30);
            const double a = (box.min()[i] - origin[i]) * per_index;
            const double b = (box.max()[i] - origin[i]) * per_index;
            stretch = {std::max(stretch.from, std::min(a, b)), std::min(stretch.to, std::max(a, b))};
        }
        return stretch;
    }
};

/// One field's axes in one patient.
class AxisTracer {
  public:
    AxisTracer(const Field& field, const Patient& patient)
        : field_(field),
          patient_(patient),
          grid_(patient.codes.grid),
          box_(grid_.index_box()),
          imaged_(patient.imaged.isEmpty()
                      ? Eigen::AlignedBox3i(Eigen::Vector3i::Zero(), (grid_.size.array() - 1).matrix())
                      : patient.imaged),
          index_from_gantry_(grid_.index_from_patient() * field.patient_from_gantry),
          start_(-last_face(field)) {}

    /// Returns the box, in index coordinates, around all that the axes cross.
    Eigen::AlignedBox3d survey_entries(AxisSurvey& survey) const {
        const Eigen::AlignedBox3d image((imaged_.min().cast<double>().array() - 0.5).matrix(),
                                        (imaged_.max().cast<double>().array() + 0.5).matrix());
        Eigen::AlignedBox3d crossed;
        for (const FieldLayer& layer : field_.layers) {
            for (const Spot& spot : layer.spots) {
                const SpotAxis axis = axis_of(spot);
                const AxisStretch inside = axis.within(image, {start_});
                if (inside.empty()) {
                    survey.missing.share += spot.protons;
                    continue;
                }
                const Eigen::Vector3d entry = axis.at(inside.from);
                crossed.extend(entry).extend(axis.at(inside.to));
                if (inside.from > start_ && is_cropped_at(entry))
                    count(survey.entering_in_tissue, spot.protons, entry);
            }
        }
        return crossed;
    }

    /// A collision involves a good part of a field, so a few hundred axes, evenly spread by protons, find it.
    void survey_upstream(AxisSurvey& survey, double total_protons) const {
        constexpr double samples = 400;
        // A face that touches the skin may cut a voxel of it, mm.
        constexpr double allowed_overlap = 2;
        double passed = 0;
        for (const FieldLayer& layer : field_.layers) {
            for (const Spot& spot : layer.spots) {
                passed += spot.protons;
                if (passed < total_protons / samples) continue;
                const SpotAxis axis = axis_of(spot);
                double overlap = 0;
                walk(axis, axis.within(box_, {-far_away, start_}), [&](int code, AxisStretch step) {
                    if (is_tissue(code)) overlap += step.to - step.from;
                    if (overlap > allowed_overlap)
                        count(survey.in_tissue_too_early, passed, axis.at(step.to));
                    return overlap <= allowed_overlap;
                });
                passed = 0;
            }
        }
    }

    /// Only the axes that pass through `metal`, the box around all metal, are followed.
    std::optional<Eigen::Vector3d> find_metal(const FieldLayer& layer,
                                              const Eigen::AlignedBox3d& metal) const {
        const double range = range_behind_shifters(layer);
        std::optional<Eigen::Vector3d> found;
        for (const Spot& spot : layer.spots) {
            const SpotAxis axis = axis_of(spot);
            const AxisStretch near_metal = axis.within(metal, {start_});
            if (near_metal.empty()) continue;
            const double obliquity = (grid_.steps * axis.direction).norm();
            double left = range / obliquity;
            walk(axis, axis.within(box_, {start_, near_metal.to}), [&](int code, AxisStretch step) {
                if (left > 0 && code >= metal_hu) found = in_patient(axis.at((step.from + step.to) / 2));
                left -= (step.to - step.from) * stopping_power(code);
                return left > 0 && !found;
            });
            if (found) break;
        }
        return found;
    }

    /// A box around the metal voxels that `region` touches. Its margin holds the axes that run between
    /// voxels.
    Eigen::AlignedBox3d metal_within(const Eigen::AlignedBox3d& region) const {
        const Eigen::Vector3d margin = Eigen::Vector3d::Constant(0.51);
        const Eigen::Vector3i first = voxel_at(region.min() - margin);
        const Eigen::Vector3i last = voxel_at(region.max() + margin);
        std::vector<Eigen::AlignedBox3d> slices(last.z() - first.z() + 1);
        parallel_for(static_cast<int>(slices.size()), [&](int slice) {
            const int k = first.z() + slice;
            for (int j = first.y(); j <= last.y(); ++j) {
                const std::int16_t* const row = &patient_.codes(0, j, k);
                std::int16_t highest = 0;
                for (int i = first.x(); i <= last.x(); ++i) highest = std::max(highest, row[i]);
                for (int i = first.x(); highest >= metal_hu && i <= last.x(); ++i) {
                    if (row[i] < metal_hu) continue;
                    slices[slice].extend(Eigen::Vector3d(i, j, k) - margin);
                    slices[slice].extend(Eigen::Vector3d(i, j, k) + margin);
                }
            }
        });
        Eigen::AlignedBox3d metal;
        for (const Eigen::AlignedBox3d& slice : slices) metal.extend(slice);
        return metal;
    }

  private:
    SpotAxis axis_of(const Spot& spot) const {
        const Eigen::Vector3d direction(spot.x / field_.source_distances.x(),
                                        spot.y / field_.source_distances.y(), -1);
        return {index_from_gantry_ * Eigen::Vector3d(spot.x, spot.y, 0),
                index_from_gantry_.linear() * direction};
    }

    Eigen::Vector3i voxel_at(const Eigen::Vector3d& index) const {
        return (index.array() + 0.5).max(0.0).min(grid_.size.array().cast<double>() - 1).cast<int>();
    }
    int code_at(const Eigen::Vector3i& voxel) const {
        return patient_.codes(voxel.x(), voxel.y(), voxel.z());
    }
    Eigen::Vector3d in_patient(const Eigen::Vector3d& index) const {
        return grid_.origin + grid_.steps * index;
    }

    float stopping_power(int code) const { return patient_.material(code).stopping_power; }
    bool is_tissue(int code) const {
        return code < air_hu ? stopping_power(code) > stopping_power(tissue_hu) : code > tissue_hu;
    }
    /// For a point on the CT's box. An overriding accessory is known beyond the image, but not beyond the
    /// last slice that it was drawn on.
    bool is_cropped_at(const Eigen::Vector3d& entry) const {
        const int code = code_at(voxel_at(entry).cwiseMax(imaged_.min()).cwiseMin(imaged_.max()));
        const bool is_past_slices = std::abs(entry.z() - box_.center().z()) > box_.sizes().z() / 2 - 1e-6;
        return is_tissue(code) && (code >= patient_.first_body_code || is_past_slices);
    }
    void count(SpotShare& spots, double protons, const Eigen::Vector3d& index) const {
        spots.share += protons;
        spots.example = in_patient(index);
    }

    /// Visits every voxel on a stretch within the CT (Amanatides and Woo), until `visit` returns false.
    template <class Visit>
    void walk(const SpotAxis& axis, AxisStretch stretch, const Visit& visit) const {
        if (stretch.empty()) return;
        Eigen::Vector3i voxel = voxel_at(axis.at(stretch.from));
        const Eigen::Array3d sign = axis.direction.array().sign();
        const Eigen::Array3d stride = axis.direction.array().abs().inverse();
        Eigen::Array3d next_face =
            (sign == 0).select(far_away, (voxel.array().cast<double>() + sign / 2 - axis.origin.array()) /
                                             axis.direction.array());
        for (double from = stretch.from; from < stretch.to;) {
            int i = 0;
            const double to = std::min(next_face.minCoeff(&i), stretch.to);
            if (to > from && !visit(code_at(voxel), AxisStretch{from, to})) return;
            from = to;
            next_face[i] += stride[i];
            voxel[i] += static_cast<int>(sign[i]);
            if (voxel[i] < 0 || voxel[i] >= grid_.size[i]) return;
        }
    }

    const Field& field_;
    const Patient& patient_;
    const Grid& grid_;
    Eigen::AlignedBox3d box_;
    Eigen::AlignedBox3i imaged_;
    Eigen::Affine3d index_from_gantry_;
    double start_;
};

}  // namespace

double last_face(const Field& field) {
    double distance = field.nozzle_distance;
    for (const Block& block : field.blocks) distance = std::min(distance, block.distance);
    for (const FieldLayer& layer : field.layers) {
        for (const Slab& slab : layer.slabs) distance = std::min(distance, slab.distance);
    }
    return distance;
}

AxisSurvey survey_spot_axes(const Field& field, const Patient& patient) {
    AxisSurvey survey;
    double protons = 0;
    for (const FieldLayer& layer : field.layers) {
        double in_layer = 0;
        for (const Spot& spot : layer.spots) in_layer += spot.protons;
        protons += in_layer;
        if (range_behind_shifters(layer) <= 0) survey.stopped_in_shifters += in_layer;
    }
    if (protons == 0) return survey;
    survey.stopped_in_shifters /= protons;

    const AxisTracer tracer(field, patient);
    const Eigen::AlignedBox3d crossed = tracer.survey_entries(survey);
    tracer.survey_upstream(survey, protons);
    for (SpotShare* spots : {&survey.missing, &survey.entering_in_tissue, &survey.in_tissue_too_early}) {
        spots->share /= protons;
    }
    if (crossed.isEmpty()) return survey;

    const Eigen::AlignedBox3d metal = tracer.metal_within(crossed);
    if (metal.isEmpty()) return survey;
    std::vector<std::optional<Eigen::Vector3d>> found(field.layers.size());
    parallel_for(static_cast<int>(found.size()),
                 [&](int i) { found[i] = tracer.find_metal(field.layers[i], metal); });
    const auto first = std::ranges::find_if(found, [](const auto& point) { return point.has_value(); });
    if (first != found.end()) survey.metal = *first;
    return survey;
}

}  // namespace braggtrace

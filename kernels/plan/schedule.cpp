#include "kernels/plan/schedule.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "kernels/plan/field_optics.hpp"
#include "kernels/plan/frustum.hpp"
#include "kernels/plan/shadow.hpp"

namespace braggtrace {
namespace {

/// Between the rays of a halo fan, mm. They resolve its fluence, whose sigma is at least the narrowest
/// halo's.
constexpr double halo_pitch = 8;

AffineMap to_affine_map(const Eigen::Affine3d& transform) {
    AffineMap map{};
    Eigen::Matrix<float, 3, 4, Eigen::RowMajor>::Map(map.rows[0]) = transform.affine().cast<float>();
    return map;
}

WindowMap map_to_window(const Fan& fan, const Eigen::Affine3d& fan_from_grid) {
    const FanGeometry& rays = fan.geometry;
    const Eigen::Affine3d in_cells = Eigen::Scaling(1.0 / rays.pitch, 1.0 / rays.pitch, 1.0 / rays.step) *
                                     Eigen::Translation3d(0, 0, -rays.start);
    return {
        to_affine_map(in_cells * fan_from_grid),
        {rays.scale_x(rays.start), rays.step * rays.divergence_x, rays.ray_x(fan.window.column) / rays.pitch},
        {rays.scale_y(rays.start), rays.step * rays.divergence_y, rays.ray_y(fan.window.row) / rays.pitch}};
}

/// An upper estimate of the variance that the patient adds by the end of a source's range, mm². In water,
/// sigma reaches 2.3 % of the range.
float patient_variance_bound(const Source& source) {
    return square(0.028f * source.scattering.range);
}

/// Lays out the fans of one field.
class FieldPlanner {
  public:
    FieldPlanner(const DoseJob& job, const Field& field, const Scenario& scenario, Schedule& schedule)
        : job_(job),
          field_(field),
          scenario_(scenario),
          schedule_(schedule),
          optics_(carry_to_patient(field, schedule)),
          fan_from_patient_(
              Eigen::Scaling(1.0, 1.0, -1.0) *
              Eigen::Affine3d(
                  (Eigen::Translation3d(scenario.isocentre_shift) * field.patient_from_gantry).inverse())),
          divergence_(field.source_distances.cwiseInverse()),
          patient_(job.patient->codes.grid, fan_from_patient_, divergence_, optics_.exit_z),
          grid_(job.grid, fan_from_patient_, divergence_, optics_.exit_z) {}

    void add_fans() {
        if (optics_.core_sources.empty() || patient_.depths.is_empty()) return;
        const Eigen::AlignedBox2d core = lit_rectangle(optics_.core_sources);
        add_fan(FanKind::core, optics_.core_sources, core, core_pitch(core),
                Frustum{core, divergence_}.depths_within(job_.patient->codes.grid, fan_from_patient_));
        add_fan(FanKind::halo, optics_.halo_sources, lit_rectangle(optics_.halo_sources), halo_pitch,
                patient_.depths);
    }

  private:
    /// 1.5 mm for most fields, and half the narrowest spot's sigma at most. A small field, in which single
    /// spots stand out, gets closer rays at little cost; a very large one of wide spots gets by with 2 mm.
    double core_pitch(const Eigen::AlignedBox2d& lit) const {
        constexpr double fewest_across = 64;
        constexpr double most_across = 100;
        // The skin lies somewhere between the CT's box and the isocentre.
        const auto entry = static_cast<float>(std::max(patient_.depths.from, patient_.depths.from / 2));
        float narrowest = std::numeric_limits<float>::infinity();
        for (const Source& source : optics_.core_sources)
            narrowest = std::min({narrowest, source.x.drifted(entry).position_variance,
                                  source.y.drifted(entry).position_variance});
        const double sigma = std::sqrt(narrowest);
        const double side = std::sqrt(lit.volume());
        const double usual = std::clamp(std::min(side / most_across, sigma / 2.5), 1.5, 2.0);
        return std::clamp(std::min(sigma / 2, side / fewest_across), 0.75, usual);
    }

    /// Where the sources have any fluence, on the isocentre plane.
    Eigen::AlignedBox2d lit_rectangle(const std::vector<Source>& sources) const {
        constexpr double sigmas = 3.4;
        Eigen::AlignedBox2d rectangle;
        for (const Source& source : sources) {
            const Eigen::AlignedBox2d spots =
                optics_.spot_boxes[source.layer - optics_.first_layer].cast<double>();
            // Protons stop near the isocentre; any that fly on through lung or air spread little faster than
            // the fan.
            const double deepest = std::max(patient_.depths.from, 0.0) + source.scattering.range / 2;
            for (const double z : {patient_.depths.from, std::min(patient_.depths.to, deepest)}) {
                const Eigen::Array2d free(source.x.drifted(static_cast<float>(z)).position_variance,
                                          source.y.drifted(static_cast<float>(z)).position_variance);
                const double scattered = z > patient_.depths.from ? patient_variance_bound(source) : 0;
                const Eigen::Vector2d margin = sigmas * (free + scattered + source.extra_variance).sqrt() /
                                               (1 + z * divergence_.array());
                rectangle.extend(spots.min() - margin).extend(spots.max() + margin);
            }
        }
        return rectangle;
    }

    /// Rays lie at the centres of a lattice of cells that has a corner on the beam's axis.
    static Window cells_covering(const Eigen::AlignedBox2d& rectangle, double pitch) {
        const Eigen::Array2i first = (rectangle.min().array() / pitch - 0.5).floor().cast<int>();
        const Eigen::Array2i count = (rectangle.max().array() / pitch - 0.5).floor().cast<int>() + 2 - first;
        return {first.x(), first.y(), count.x(), count.y()};
    }

    void add_fan(FanKind kind, const std::vector<Source>& sources, const Eigen::AlignedBox2d& lit,
                 double pitch, const Stretch& in_patient) {
        const double step = std::clamp(optics_.sharpest_peak, 0.25, 2.0);
        const double start = std::max(in_patient.from - sample_size, optics_.exit_z);
        const double end = std::min(in_patient.to, grid_.depths.to);
        const Eigen::Vector2d apron = Eigen::Vector2d::Constant(kind == FanKind::halo ? halo_apron() : 0);
        const auto wanted =
            Eigen::AlignedBox2d(lit.min() - apron, lit.max() + apron).intersection(grid_.rectangle);
        if (!(start < end) || wanted.isEmpty()) return;

        const Window rays = cells_covering(lit, pitch);
        Fan fan{};
        fan.kind = kind;
        // Cubic interpolation reads two planes beyond a voxel.
        fan.geometry = {rays.width,
                        rays.height,
                        static_cast<int>(((end - start) / step + 2) / planes_per_interval) + 1,
                        static_cast<float>((rays.column + 0.5) * pitch),
                        static_cast<float>((rays.row + 0.5) * pitch),
                        static_cast<float>(pitch),
                        static_cast<float>(start),
                        static_cast<float>(step),
                        static_cast<float>(divergence_.x()),
                        static_cast<float>(divergence_.y())};
        fan.window = cells_covering(wanted, pitch);
        fan.window.column -= rays.column;
        fan.window.row -= rays.row;
        fan.patient_index_from_fan =
            to_affine_map(job_.patient->codes.grid.index_from_patient() * fan_from_patient_.inverse());
        fan.window_from_grid = map_to_window(fan, fan_from_patient_ * job_.grid.patient_from_index());
        fan.samples_per_step = static_cast<int>(std::ceil(step / sample_size));
        fan.sample_weights = {static_cast<float>(scenario_.stopping_power_scale / fan.samples_per_step),
                              1 / static_cast<float>(fan.samples_per_step)};
        fan.air_depth = static_cast<float>(air_stopping_power * (field_.nozzle_distance + start));
        fan.shifter_depth = static_cast<float>(optics_.common_shifter_depth);
        fan.first_source = static_cast<int>(schedule_.sources.size());
        fan.sources = static_cast<int>(sources.size());
        fan.reach = sources.front().reach;
        refuse_if_too_large(fan);
        if (!field_.blocks.empty()) add_shadows(fan, sources);
        schedule_.sources.insert(schedule_.sources.end(), sources.begin(), sources.end());
        schedule_.fans.push_back(fan);
    }

    /// How far beyond its rays a halo fan's dose is followed, mm.
    double halo_apron() const {
        const bool has_shifter =
            std::ranges::any_of(field_.layers, [](const FieldLayer& layer) { return !layer.slabs.empty(); });
        return has_shifter ? widest_radius * halo_pitch : 2.5 * halo_sigma(halo_classes - 1);
    }

    void add_shadows(Fan& fan, const std::vector<Source>& sources) {
        const float z = fan.geometry.plane_z(fan.geometry.planes());
        float widest = 0;
        for (const Source& source : sources)
            widest = std::max(widest, source.penumbra.drifted(z).position_variance + source.extra_variance +
                                          2 * patient_variance_bound(source));
        fan.first_shadow = static_cast<int>(schedule_.shadows.size());
        fan.shadow_rungs = 2;
        while (fan.shadow_rungs < ladder_rungs &&
               rung_variance(fan.shadow_rungs - 1) * fan.geometry.cell_area(z) < widest)
            ++fan.shadow_rungs;
        append_shadows(field_.blocks, fan.geometry, fan.shadow_rungs, schedule_.shadows);
    }

    static void refuse_if_too_large(const Fan& fan) {
        constexpr double most_cells = 1 << 29;
        const double rays = std::max(1.0 * fan.geometry.width * fan.geometry.height,
                                     1.0 * fan.window.width * fan.window.height);
        if (rays * fan.geometry.planes() > most_cells)
            throw InputError(
                "a beam needs {:.0f} rays on {} planes, past the limit of {:.0f} points; check its spot "
                "positions, the machine's spot sizes and the size of the CT",
                rays, fan.geometry.planes(), most_cells);
    }

    const DoseJob& job_;
    const Field& field_;
    const Scenario& scenario_;
    Schedule& schedule_;
    FieldOptics optics_;
    Eigen::Affine3d fan_from_patient_;
    Eigen::Vector2d divergence_;
    Silhouette patient_;
    Silhouette grid_;
};

}  // namespace

Schedule::Schedule(const DoseJob& job, const Scenario& scenario) {
    if (job.patient->codes.grid.size.minCoeff() < 2)
        throw InputError("the CT needs at least two voxels along each axis");
    std::size_t spot_count = 0;
    for (const Field& field : job.fields)
        for (const FieldLayer& layer : field.layers) spot_count += layer.spots.size();
    spots.reserve(spot_count);
    for (const Field& field : job.fields) FieldPlanner(job, field, scenario, *this).add_fans();
}

}  // namespace braggtrace

#include "core/cut_voxels.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <map>

namespace braggtrace {
namespace {

/// One bit for each of a voxel's probes. The lowest is its centre.
using ProbeMask = std::uint16_t;
constexpr int probe_count = 15;
constexpr ProbeMask all_probes = (1 << probe_count) - 1;

/// In voxels from the centre. No two probes share a coordinate, so a face is placed to 1/30 of a voxel.
Eigen::Vector3d probe_offset(int probe) {
    const auto along = [&](int stride) { return std::remainder(probe * stride, probe_count) / probe_count; };
    return {along(1), along(4), along(2)};
}

/// The probes that lie in a structure, for each voxel of a single slice. Empty if none does.
void find_probes_inside(const Structure& structure, const Grid& slice, std::vector<ProbeMask>& masks) {
    masks.clear();
    for (int probe = 0; probe < probe_count; ++probe) {
        const Grid moved{slice.size, slice.patient_from_index() * probe_offset(probe), slice.steps};
        const auto bit = static_cast<ProbeMask>(1 << probe);
        for (const VoxelRun& run : rasterise_slice(structure, moved, 0)) {
            masks.resize(slice.voxel_count());
            for (ProbeMask& mask :
                 std::span(&masks[slice.offset(run.begin, run.row, 0)], run.end - run.begin))
                mask |= bit;
        }
    }
}

bool is_cut(ProbeMask mask) {
    return static_cast<ProbeMask>(mask - 1) < all_probes - 1;
}

/// Twice the volume over the area of its walls, mm. For a shell or a plate, that is its thickness.
double wall_thickness(const Structure& structure) {
    double area = 0;
    for (const ContourPlane& plane : structure.planes)
        for (const Outline& outline : plane.outlines)
            for (std::size_t i = 0; i < outline.size(); ++i)
                area += (outline[i] - outline[(i + 1) % outline.size()]).norm() * (plane.top - plane.bottom);
    return 2 * enclosed_volume(structure) / area;
}

/// Other overrides are drawn around pixels of the CT, and are meant to replace those whole.
bool counts_by_share(const Structure& structure, const Grid& grid) {
    if (structure.is_accessory()) return true;
    return !structure.is_external() && wall_thickness(structure) < 2 * grid.steps.col(0).norm();
}

/// The structures of one slice, probe by probe. A thread can hold one at a time.
class ProbedSlice {
  public:
    ProbedSlice(std::span<const Structure> structures, const Grid& slice)
        : has_external_(std::ranges::any_of(structures, &Structure::is_external)) {
        // Fresh memory for each slice would cost more in page faults than all the rest.
        static thread_local std::vector<std::vector<ProbeMask>> storage;
        for (const Structure& structure : structures) {
            if (!structure.changes_dose()) continue;
            if (storage.size() == masks_.size()) storage.emplace_back();
            std::vector<ProbeMask>& masks = storage[masks_.size()];
            find_probes_inside(structure, slice, masks);
            if (!masks.empty()) masks_.emplace(&structure, masks);
        }
    }

    std::span<const ProbeMask> masks_of(const Structure* structure) const {
        const auto found = masks_.find(structure);
        return found == masks_.end() ? std::span<const ProbeMask>() : found->second;
    }

    /// The probes that do not become air.
    unsigned kept(std::size_t voxel) const {
        unsigned probes = has_external_ ? 0 : all_probes;
        for (const auto& [structure, masks] : masks_)
            if (structure->is_external() || structure->is_accessory()) probes |= masks[voxel];
        return probes;
    }

    std::vector<std::size_t> voxels_cut_by(std::span<const Structure* const> cutting) const {
        std::vector<std::size_t> voxels;
        for (const Structure* structure : cutting) {
            const std::span<const ProbeMask> masks = masks_of(structure);
            // Few voxels are cut, and the test of a whole block vectorises.
            constexpr std::size_t block = 64;
            for (std::size_t start = 0; start < masks.size(); start += block) {
                const std::size_t end = std::min(start + block, masks.size());
                ProbeMask count = 0;
                for (std::size_t voxel = start; voxel < end; ++voxel) count += is_cut(masks[voxel]) ? 1 : 0;
                for (std::size_t voxel = start; count > 0 && voxel < end; ++voxel)
                    if (is_cut(masks[voxel])) voxels.push_back(voxel);
            }
        }
        return voxels;
    }

  private:
    bool has_external_;
    std::map<const Structure*, std::span<const ProbeMask>> masks_;
};

double share_of(unsigned probes) {
    return std::popcount(probes) / double{probe_count};
}

}  // namespace

Eigen::AlignedBox3d reached_indices(const Structure& structure, const Grid& grid) {
    constexpr double reach = 0.45;
    if (structure.planes.empty()) return {};
    const Eigen::AlignedBox3d box = plane_bounds(structure).transformed(
        grid.index_from_patient() * Eigen::Affine3d(structure.patient_from_planes));
    return {(box.min().array() - reach).ceil().matrix(), (box.max().array() + reach).floor().matrix()};
}

CutVoxels::CutVoxels(const Grid& grid, std::span<const Structure> structures,
                     std::span<const Structure* const> overrides)
    : structures_(structures), overrides_(overrides) {
    const Eigen::AlignedBox3d whole(Eigen::Vector3d::Zero(), (grid.size.array() - 1).cast<double>().matrix());
    for (const Structure* structure : overrides) {
        const Eigen::AlignedBox3d reached = reached_indices(*structure, grid).intersection(whole);
        if (reached.isEmpty() || !counts_by_share(*structure, grid)) continue;
        cutting_.push_back(structure);
        window_.extend(reached.cast<int>());
    }
}

std::vector<CutVoxel> CutVoxels::in_slice(const Patient& patient, int k) const {
    if (k < window_.min().z() || k > window_.max().z()) return {};
    const Grid& grid = patient.codes.grid;
    const Eigen::Vector3i first(window_.min().x(), window_.min().y(), k);
    const Grid slice{{window_.sizes().x() + 1, window_.sizes().y() + 1, 1},
                     grid.patient_from_index() * first.cast<double>(),
                     grid.steps};
    const ProbedSlice probed(structures_, slice);

    std::vector<CutVoxel> cut;
    for (const std::size_t voxel : probed.voxels_cut_by(cutting_)) {
        const std::size_t offset = grid.offset(first.x(), first.y(), k) +
                                   voxel / slice.size.x() * grid.size.x() + voxel % slice.size.x();
        unsigned left = probed.kept(voxel);
        double mean = (1 - share_of(left)) * air_stopping_power;
        int last_override = -1;
        for (int n = static_cast<int>(overrides_.size()) - 1; n >= 0; --n) {
            const std::span<const ProbeMask> masks = probed.masks_of(overrides_[n]);
            if (masks.empty() || (masks[voxel] & left) == 0) continue;
            mean += share_of(masks[voxel] & left) * overrides_[n]->material->stopping_power;
            left &= ~masks[voxel];
            last_override = std::max(last_override, n);
        }
        const int hu = patient.codes.values[offset];
        // Metal that an override only grazes stays metal, so that it is still found.
        if (last_override < 0 || (hu >= metal_hu && left % 2 == 1)) continue;
        mean += share_of(left) * patient.material(hu).stopping_power;
        cut.push_back({offset, static_cast<float>(mean), last_override});
    }
    return cut;
}

}  // namespace braggtrace

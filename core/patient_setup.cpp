#include "core/patient_setup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <ranges>

#include "core/calibration.hpp"
#include "core/dose_grid.hpp"
#include "core/parallel.hpp"

namespace braggtrace {
namespace {

bool has_external(std::span<const Structure> structures) {
    return std::ranges::any_of(structures, &Structure::is_external);
}

/// Fills slice `k` where it lies outside all the structures that `keeps` selects. A voxel is inside if it is
/// so on any of `probes`, which are one grid, moved a little.
template <class T, class Select>
void fill_outside(std::span<const Structure> structures, Select keeps, std::span<const Grid> probes, int k,
                  T* values, T filler) {
    const Grid& grid = probes.front();
    std::vector<VoxelRun> kept;
    for (const Structure& structure : structures | std::views::filter(keeps))
        for (const Grid& probe : probes)
            std::ranges::copy(rasterise_slice(structure, probe, k), std::back_inserter(kept));
    sort_runs(kept);
    T* next = values + grid.offset(0, 0, k);
    for (const VoxelRun& run : kept) {
        std::fill(next, std::max(next, values + grid.offset(run.begin, run.row, k)), filler);
        next = std::max(next, values + grid.offset(run.end, run.row, k));
    }
    std::fill(next, values + grid.offset(0, 0, k + 1), filler);
}

struct RankedOverride {
    const Structure* structure;
    double volume;
};

/// Largest first, so that the smaller is painted over it. The body counts as larger than a structure of its
/// size.
std::vector<RankedOverride> rank_overrides(std::span<const Structure> structures) {
    std::vector<RankedOverride> ranked;
    for (const Structure& structure : structures)
        if (structure.material) ranked.push_back({&structure, enclosed_volume(structure)});
    std::ranges::stable_sort(ranked, std::greater(), [](const RankedOverride& entry) {
        return entry.volume * (entry.structure->is_external() ? 1 + 1e-6 : 1);
    });
    return ranked;
}

/// The indices that hold the CT and the accessories with a material: a couch model often lies outside the
/// image.
Eigen::AlignedBox3i indices_with_accessories(const Grid& ct, std::span<const Structure> structures) {
    constexpr double furthest_reach = 250;  // mm
    const Eigen::Vector3d last = ct.size.cast<double>().array() - 1;
    const Eigen::Vector3d reach = furthest_reach * ct.spacing().cwiseInverse();
    Eigen::AlignedBox3d box(Eigen::Vector3d::Zero(), last);
    for (const Structure& structure : structures)
        if (structure.is_accessory() && structure.material && !structure.planes.empty())
            box.extend(plane_bounds(structure).transformed(ct.index_from_patient() *
                                                           Eigen::Affine3d(structure.patient_from_planes)));
    return {box.min().cwiseMax(-reach).array().ceil().cast<int>().matrix(),
            box.max().cwiseMin(last + reach).array().floor().cast<int>().matrix()};
}

/// The CT's voxels within a larger box of its indices, with air around them.
Volume<std::int16_t> surround_with_air(const Volume<std::int16_t>& ct, const Eigen::AlignedBox3i& box) {
    const Eigen::Vector3i size = box.sizes().array() + 1;
    check_voxel_count(size.cast<double>(),
                      "the CT with the support, fixation and bolus structures beyond it");
    Volume<std::int16_t> larger(
        Grid{size, ct.grid.patient_from_index() * box.min().cast<double>(), ct.grid.steps});
    parallel_for(size.z(), [&](int k) {
        std::fill_n(&larger(0, 0, k), larger.grid.offset(0, 0, 1), air_hu);
        const int ct_k = k + box.min().z();
        if (ct_k < 0 || ct_k >= ct.grid.size.z()) return;
        for (int j = 0; j < ct.grid.size.y(); ++j)
            std::copy_n(&ct(0, j, ct_k), ct.grid.size.x(), &larger(-box.min().x(), j - box.min().y(), k));
    });
    return larger;
}

Material material_of(const MaterialOverride& stated) {
    return tissue_like_material(stated.stopping_power,
                                stated.density.value_or(tissue_density(stated.stopping_power)));
}

}  // namespace

PreparedPatient prepare_patient(Volume<std::int16_t> hu, const Calibration& calibration,
                                std::span<const Structure> structures) {
    PreparedPatient prepared;
    Patient& patient = prepared.patient;
    const Eigen::AlignedBox3i box = indices_with_accessories(hu.grid, structures);
    const Eigen::Vector3i last = hu.grid.size.array() - 1;
    patient.imaged = {-box.min(), last - box.min()};
    Volume<std::int16_t>& codes = patient.codes =
        box.sizes() == last ? std::move(hu) : surround_with_air(hu, box);
    const std::vector<RankedOverride> overrides = rank_overrides(structures);
    patient.first_code = air_hu - static_cast<int>(overrides.size());
    for (const RankedOverride& entry : overrides)
        patient.materials.push_back(material_of(*entry.structure->material));
    std::ranges::copy(calibration.materials(air_hu), std::back_inserter(patient.materials));

    std::vector<std::atomic<bool>> is_painted(overrides.size());
    const auto is_kept = [](const Structure& structure) {
        return structure.is_external() || structure.is_accessory();
    };
    parallel_for(codes.grid.size.z(), [&](int k) {
        for (int rank = 0; rank < std::ssize(overrides); ++rank) {
            const std::vector<VoxelRun> runs = rasterise_slice(*overrides[rank].structure, codes.grid, k);
            for (const VoxelRun& run : runs)
                std::fill_n(&codes(run.begin, run.row, k), run.end - run.begin, patient.first_code + rank);
            if (!runs.empty()) is_painted[rank] = true;
        }
        if (has_external(structures))
            fill_outside(structures, is_kept, {&codes.grid, 1}, k, codes.values.data(), air_hu);
    });

    for (int rank = 0; rank < std::ssize(overrides); ++rank) {
        const Structure& structure = *overrides[rank].structure;
        if (is_painted[rank])
            prepared.overrides.push_back(
                {structure.name, *structure.material, overrides[rank].volume / 1000});
        else
            prepared.notes.push_back(
                fmt::format("The override of \"{}\" holds no voxel centre of the CT.", structure.name));
    }
    for (const Structure& structure : structures)
        if (structure.is_external()) prepared.externals.push_back(structure.name);
    return prepared;
}

void zero_outside_external(std::span<const Structure> structures, const Grid& grid, std::span<float> values) {
    if (!has_external(structures)) return;
    // The centre, and a tetrahedron of points well within the voxel.
    std::vector<Grid> probes{grid};
    for (const Eigen::Vector3d& corner : {Eigen::Vector3d(1, 1, 1), {1, -1, -1}, {-1, 1, -1}, {-1, -1, 1}})
        probes.push_back({grid.size, grid.patient_from_index() * (0.4 * corner), grid.steps});
    parallel_for(grid.size.z(), [&](int k) {
        fill_outside(structures, std::mem_fn(&Structure::is_external), probes, k, values.data(), 0.f);
    });
}

}  // namespace braggtrace

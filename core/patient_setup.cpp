#include "core/patient_setup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <ranges>

#include "core/calibration.hpp"
#include "core/cut_voxels.hpp"
#include "core/dose_grid.hpp"
#include "core/parallel.hpp"

namespace braggtrace {
namespace {

constexpr double mixture_step = 0.01;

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
    std::int16_t code = 0;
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
        if (structure.is_accessory() && structure.material) box.extend(reached_indices(structure, ct));
    return {box.min().cwiseMax(-reach).cast<int>(), box.max().cwiseMin(last + reach).cast<int>()};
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

/// Puts a material before the others, and returns its code.
std::int16_t add_material(Patient& patient, const MaterialOverride& stated) {
    const double density = stated.density.value_or(tissue_density(stated.stopping_power));
    patient.materials.insert(patient.materials.begin(), tissue_like_material(stated.stopping_power, density));
    return static_cast<std::int16_t>(--patient.first_code);
}

void add_override_materials(Patient& patient, std::vector<RankedOverride>& overrides) {
    for (RankedOverride& entry : overrides)
        if (!entry.structure->is_accessory()) entry.code = add_material(patient, *entry.structure->material);
    patient.first_body_code = patient.first_code;
    for (RankedOverride& entry : overrides)
        if (entry.structure->is_accessory()) entry.code = add_material(patient, *entry.structure->material);
}

/// The lowest codes then stand for stopping powers from zero up, in steps of `mixture_step`.
void add_mixture_materials(Patient& patient) {
    const float highest = std::ranges::max(patient.materials, {}, &Material::stopping_power).stopping_power;
    for (int steps = static_cast<int>(highest / mixture_step) + 1; steps >= 0; --steps)
        add_material(patient, {steps * mixture_step, std::nullopt, ""});
}

/// Sets `has_effect` for each override that is left with a voxel or a share of one.
void apply_to_slice(Patient& patient, int k, std::span<const Structure> structures,
                    std::span<const RankedOverride> overrides, const CutVoxels& cut_voxels,
                    std::span<std::atomic<bool>> has_effect) {
    Volume<std::int16_t>& codes = patient.codes;
    const std::vector<CutVoxel> mixtures = cut_voxels.in_slice(patient, k);
    std::vector<std::vector<VoxelRun>> painted;
    for (const RankedOverride& entry : overrides)
        for (const VoxelRun& run : painted.emplace_back(rasterise_slice(*entry.structure, codes.grid, k)))
            std::fill_n(&codes(run.begin, run.row, k), run.end - run.begin, entry.code);
    const auto is_kept = [](const Structure& structure) {
        return structure.is_external() || structure.is_accessory();
    };
    if (has_external(structures))
        fill_outside(structures, is_kept, {&codes.grid, 1}, k, codes.values.data(), air_hu);

    const auto is_left = [&](const VoxelRun& run) {
        return std::ranges::any_of(std::span(&codes(run.begin, run.row, k), run.end - run.begin),
                                   [](int code) { return code < air_hu; });
    };
    for (std::size_t rank = 0; rank < overrides.size(); ++rank)
        if (std::ranges::any_of(painted[rank], is_left)) has_effect[rank] = true;
    for (const auto& [offset, stopping_power, rank] : mixtures) {
        codes.values[offset] =
            static_cast<std::int16_t>(patient.first_code + std::lround(stopping_power / mixture_step));
        if (!has_effect[rank]) has_effect[rank] = true;
    }
}

}  // namespace

PreparedPatient prepare_patient(Volume<std::int16_t> hu, const Calibration& calibration,
                                std::span<const Structure> structures) {
    PreparedPatient prepared;
    Patient& patient = prepared.patient;
    const Eigen::AlignedBox3i box = indices_with_accessories(hu.grid, structures);
    const Eigen::Vector3i last = hu.grid.size.array() - 1;
    patient.imaged = {-box.min(), last - box.min()};
    patient.codes = box.sizes() == last ? std::move(hu) : surround_with_air(hu, box);
    patient.materials = calibration.materials(air_hu);
    std::vector<RankedOverride> overrides = rank_overrides(structures);
    add_override_materials(patient, overrides);

    std::vector<const Structure*> in_order(overrides.size());
    std::ranges::transform(overrides, in_order.begin(), &RankedOverride::structure);
    const CutVoxels cut_voxels(patient.codes.grid, structures, in_order);
    if (!cut_voxels.empty()) add_mixture_materials(patient);
    std::vector<std::atomic<bool>> has_effect(overrides.size());
    parallel_for(patient.codes.grid.size.z(),
                 [&](int k) { apply_to_slice(patient, k, structures, overrides, cut_voxels, has_effect); });

    for (int rank = 0; rank < std::ssize(overrides); ++rank) {
        const Structure& structure = *overrides[rank].structure;
        if (has_effect[rank])
            prepared.overrides.push_back(
                {structure.name, *structure.material, overrides[rank].volume / 1000});
        else
            prepared.notes.push_back(
                fmt::format("The override of \"{}\" has no effect: it misses the CT's voxels, or lies "
                            "outside the external contour without the type SUPPORT, FIXATION or BOLUS.",
                            structure.name));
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

#include "core/patient_setup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>

#include "core/calibration.hpp"
#include "core/parallel.hpp"

namespace braggtrace {
namespace {

bool has_external(std::span<const Structure> structures) {
    return std::ranges::any_of(structures, &Structure::is_external);
}

/// Fills what lies outside all the structures that `keeps` selects, in slice `k`.
template <class T, class Select>
void fill_outside(std::span<const Structure> structures, Select keeps, const Grid& grid, int k, T* values,
                  T filler) {
    std::vector<VoxelRun> kept;
    for (const Structure& structure : structures)
        if (keeps(structure))
            std::ranges::copy(rasterise_slice(structure, grid, k), std::back_inserter(kept));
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

Material material_of(const MaterialOverride& stated) {
    return tissue_like_material(stated.stopping_power,
                                stated.density.value_or(tissue_density(stated.stopping_power)));
}

}  // namespace

PreparedPatient prepare_patient(Volume<std::int16_t> hu, const Calibration& calibration,
                                std::span<const Structure> structures) {
    PreparedPatient prepared;
    Patient& patient = prepared.patient;
    Volume<std::int16_t>& codes = patient.codes = std::move(hu);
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
            fill_outside(structures, is_kept, codes.grid, k, codes.values.data(), air_hu);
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
    parallel_for(grid.size.z(), [&](int k) {
        fill_outside(structures, std::mem_fn(&Structure::is_external), grid, k, values.data(), 0.f);
    });
}

}  // namespace braggtrace

#pragma once

#include <cstdint>
#include <vector>

#include "core/physics/material.hpp"
#include "core/volume.hpp"

namespace braggtrace {

/// Readers raise lower CT numbers to this one, which leaves the codes below it for material overrides.
inline constexpr std::int16_t air_hu = -1024;
/// From this CT number up, a scanner saturates and its calibration says little.
inline constexpr int metal_hu = 2900;

/// The anatomy as the dose engine sees it.
struct Patient {
    /// One code for each voxel: its CT number or, below `air_hu`, an overriding material.
    Volume<std::int16_t> codes;
    /// The materials of the codes from `first_code` up. No code is lower; higher ones take the last material.
    std::vector<Material> materials;
    int first_code = air_hu;
    /// The CT's own voxels, as indices of `codes`, which is larger where a couch reaches beyond the CT.
    /// Empty stands for all of them.
    Eigen::AlignedBox3i imaged = {};
    /// Lower codes are those of a couch, fixation or bolus, and of the voxels that an override fills in part.
    int first_body_code = air_hu;

    MaterialTable material_table() const {
        return {materials.data(), first_code, static_cast<unsigned>(materials.size() - 1)};
    }
    Material material(int code) const { return material_table()[code]; }
};

}  // namespace braggtrace

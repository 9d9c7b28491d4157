#pragma once

#include <span>
#include <vector>

#include "core/patient.hpp"
#include "core/structures.hpp"

namespace braggtrace {

/// A voxel that holds more than one material.
struct CutVoxel {
    std::size_t offset;
    float stopping_power;  ///< the mean
    /// The last of the overrides that have a share in it, as an index.
    int last_override;
};

/// Finds the voxels that a couch, a bolus or a thin override fills in part. Going by voxel centres would take
/// a shell of 1.5 mm for one voxel or two, and misplace the range by a millimetre for each wall.
class CutVoxels {
  public:
    /// `overrides` point into `structures`. Where they overlap, the later one wins.
    CutVoxels(const Grid& grid, std::span<const Structure> structures,
              std::span<const Structure* const> overrides);

    bool empty() const { return window_.isEmpty(); }
    /// The slice must still hold the CT's own numbers.
    std::vector<CutVoxel> in_slice(const Patient& patient, int k) const;

  private:
    std::span<const Structure> structures_;
    std::span<const Structure* const> overrides_;
    /// Those of `overrides_` that count by their share of a voxel, and the indices around them.
    std::vector<const Structure*> cutting_;
    Eigen::AlignedBox3i window_;
};

/// The indices of the voxels that a structure reaches into by more than rounding.
Eigen::AlignedBox3d reached_indices(const Structure& structure, const Grid& grid);

}  // namespace braggtrace

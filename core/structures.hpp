#pragma once

#include <Eigen/Geometry>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/volume.hpp"

namespace braggtrace {

/// A closed polygon; its last point joins its first.
using Outline = std::vector<Eigen::Vector2d>;

/// The outlines in one plane. A point is inside if an odd number of them surround it.
struct ContourPlane {
    /// Along the planes' normal, mm.
    double height = 0;
    std::vector<Outline> outlines;
    /// The plane stands for the slab from `bottom` up to, but not including, `top`: see `assign_slabs`.
    double bottom = 0;
    double top = 0;
};

/// The material that replaces the CT's within a structure.
struct MaterialOverride {
    /// Relative to water.
    double stopping_power = 1;
    /// g/cm³, where it is stated.
    std::optional<double> density;
    /// How the stopping power was arrived at, for people to read.
    std::string source;
};

struct Structure {
    int number = 0;
    std::string name;
    /// RTROIInterpretedType, such as EXTERNAL, PTV or ORGAN. May be empty.
    std::string type;
    std::optional<MaterialOverride> material;
    /// Turns (outline x, outline y, height) into patient coordinates. The identity for axial contours.
    Eigen::Matrix3d patient_from_planes = Eigen::Matrix3d::Identity();
    /// By rising height.
    std::vector<ContourPlane> planes;

    bool is_external() const { return type == "EXTERNAL"; }
    /// Whether it counts although it lies outside the external contour.
    bool is_accessory() const { return type == "SUPPORT" || type == "FIXATION" || type == "BOLUS"; }
    bool changes_dose() const { return is_external() || is_accessory() || material.has_value(); }
};

/// Sets every plane's slab. It reaches halfway to the next plane, or half a usual step where the structure
/// ends or breaks off. The structures are taken together, since one with a single plane has no step.
void assign_slabs(std::span<Structure> structures);

/// The box around the slabs, in the planes' coordinates (outline x, outline y, height).
Eigen::AlignedBox3d plane_bounds(const Structure& structure);

/// In mm³, wherever it lies.
double enclosed_volume(const Structure& structure);

/// The voxels from `begin` up to, but not including, `end` in row `row` of a slice.
struct VoxelRun {
    int row;
    int begin;
    int end;
};

/// The voxels of slice `k` whose centres lie inside, as disjoint runs in the order of memory. The grid may
/// have any orientation and spacing. The cost follows the outlines and the rows, not the voxels.
std::vector<VoxelRun> rasterise_slice(const Structure& structure, const Grid& grid, int k);

/// Into the order of memory.
void sort_runs(std::vector<VoxelRun>& runs);

}  // namespace braggtrace

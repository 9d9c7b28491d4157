#pragma once

#include <array>
#include <functional>
#include <span>
#include <string>

#include "app/report/colour_scale.hpp"
#include "core/patient.hpp"
#include "core/structures.hpp"

namespace braggtrace {

/// What lies under every map: the patient as the engine saw it, and the contours.
struct Anatomy {
    const Patient* patient = nullptr;
    /// Each takes the `distinct_colour` of its place here.
    std::span<const Structure> structures;
};

/// The axial, coronal and sagittal planes through one point, at one scale.
class Planes {
  public:
    /// The value to show at a point in patient coordinates; NaN for none.
    using Map = std::function<float(const Eigen::Vector3d&)>;

    /// The views take in `region`. `id` sets these planes apart from others on the page.
    Planes(const std::string& id, const Anatomy& anatomy, const Eigen::Vector3d& point,
           const Eigen::AlignedBox3d& region);

    /// The CT and the contours, which all figures share, and the contours' legend. It goes on the page once.
    const Html& backdrop() const { return backdrop_; }
    Html figure(const Html& caption, const Map& map, const ColourScale& scale) const;

    /// A copy of the volume that is zero but for the voxels that the planes pass through.
    Volume<float> crossed_voxels(const Volume<float>& volume) const;

  private:
    std::string id_;
    Eigen::Vector3d point_;
    std::array<Grid, 3> views_;
    Html backdrop_;
};

/// These keep a reference to the volume.
Planes::Map interpolated(const Volume<float>& volume);
/// The value of the nearest voxel, and none where that is `nothing`.
Planes::Map voxel_by_voxel(const Volume<float>& volume, float nothing);

/// The box around the dose above a tenth of its maximum, or else around the grid.
Eigen::AlignedBox3d region_to_show(const Volume<float>& dose);

}  // namespace braggtrace

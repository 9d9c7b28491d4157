#pragma once

#include <Eigen/Geometry>
#include <array>
#include <vector>

#include "core/physics/phase_space.hpp"

namespace braggtrace {

/// The materials that a range shifter can be made of.
enum class ShifterMaterial { water, pmma, lexan, polystyrene };

/// A range shifter in the beam.
struct Slab {
    ShifterMaterial material = ShifterMaterial::lexan;
    double density = 1.2;         ///< g/cm³
    double water_equivalent = 0;  ///< mm
    double distance = 0;          ///< from the isocentre up to its downstream face, mm
};

/// One of the two Gaussians of a spot, at the nozzle exit.
struct SpotGaussian {
    double weight = 0;  ///< The weights of a spot add up to 1.
    PhaseSpace x;
    PhaseSpace y;
};

/// The spots of one energy.
struct FieldLayer {
    double energy = 0;        ///< mean at the nozzle exit, MeV
    double energy_sigma = 0;  ///< MeV
    std::array<SpotGaussian, 2> gaussians;
    std::vector<Slab> slabs;  ///< in any order
    std::vector<Spot> spots;
};

/// An opaque block, taken as thin.
struct Block {
    bool is_aperture = true;  ///< An aperture has its material outside the outline, a shield inside.
    double distance = 0;      ///< from the isocentre up to its downstream face, mm
    /// Projected to the isocentre plane, in IEC GANTRY axes, mm.
    std::vector<Eigen::Vector2d> outline;
};

/// A plan's beam as one machine delivers it: all that the dose engine needs, in physical terms.
struct Field {
    /// From IEC GANTRY, whose origin is the isocentre and along whose −Z the protons travel.
    Eigen::Isometry3d patient_from_gantry = Eigen::Isometry3d::Identity();
    /// From the isocentre up to the X and Y scanning magnets, mm.
    Eigen::Vector2d source_distances = Eigen::Vector2d::Zero();
    /// From the isocentre up to the nozzle exit, mm.
    double nozzle_distance = 0;
    std::vector<FieldLayer> layers;
    /// Protons pass inside any of the apertures, if there are some, and outside all of the shields.
    std::vector<Block> blocks;
};

}  // namespace braggtrace

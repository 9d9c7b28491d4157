#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/field.hpp"
#include "core/geometry.hpp"

namespace braggtrace {

/// A spot on the isocentre plane, in IEC GANTRY axes.
struct PlanSpot {
    float x = 0;       ///< mm
    float y = 0;       ///< mm
    double share = 0;  ///< of the beam's meterset, above zero
};

/// A range shifter that is in the beam. What the plan leaves out has to come from the machine or the user.
struct PlanShifter {
    std::string id;
    std::string setting = "IN";              ///< as the plan words it; empty if it does not
    std::optional<double> water_equivalent;  ///< mm
    std::optional<double> distance;          ///< from the isocentre up to its downstream face, mm
};

/// The spots of one control point. There is at least one.
struct Layer {
    double energy = 0;  ///< nominal, MeV
    std::vector<PlanShifter> shifters;
    std::vector<PlanSpot> spots;
};

/// What one fraction group asks of a beam.
struct Prescription {
    int fraction_group = 1;
    std::optional<int> fractions;
    std::optional<double> meterset;  ///< for one fraction
    /// The planning system's dose at `dose_point` for one fraction, Gy.
    std::optional<double> dose;
    std::optional<Eigen::Vector3d> dose_point;
    std::string dose_type;  ///< PHYSICAL, EFFECTIVE, or empty if not stated
};

enum class MetersetUnit { monitor_units, protons };

struct Beam {
    int number = 0;
    std::string name;
    std::string machine_name;
    MetersetUnit unit = MetersetUnit::monitor_units;
    std::optional<PatientPosition> position;
    std::optional<Eigen::Vector3d> isocentre;
    BeamAngles angles;
    /// From the isocentre up to the X and Y sources, mm; 0 if not stated.
    Eigen::Vector2d source_distances = Eigen::Vector2d::Zero();
    std::vector<Layer> layers;
    /// Their outlines are already turned into IEC GANTRY axes.
    std::vector<Block> blocks;
    /// The least thickness that a block states, mm.
    std::optional<double> thinnest_block;
    /// ROI numbers of its boluses in the structure set.
    std::vector<int> bolus_rois;
    /// One for each fraction group that delivers the beam.
    std::vector<Prescription> prescriptions;
    /// Why it can be listed but not calculated, as in "has a wedge".
    std::vector<std::string> unsupported;

    /// Adds a reason to `unsupported`, once.
    void mark_unsupported(std::string reason);
    std::size_t spot_count() const;
    /// The lowest and the highest of its layers, MeV; zeros if it has none.
    std::pair<double, double> energy_span() const;
    /// The DICOM term, "MU" or "NP".
    std::string_view unit_name() const { return unit == MetersetUnit::protons ? "NP" : "MU"; }
    /// Over all fraction groups; what is not stated counts as zero.
    int fractions() const;
    double total_meterset() const;
    /// Such as `beam 2 "Field 2"`, for messages.
    std::string label() const;
};

/// A scanned proton plan. Its text is UTF-8.
struct Plan {
    std::string label;
    std::string manufacturer;
    std::string instance_uid;
    std::string frame_of_reference_uid;
    std::string structure_set_uid;
    /// The treatment beams in order of number, without the set-up beams.
    std::vector<Beam> beams;
};

/// The beams' numbers, under the number of each fraction group that delivers them.
std::map<int, std::set<int>> beams_by_group(std::span<const Beam> beams);

}  // namespace braggtrace

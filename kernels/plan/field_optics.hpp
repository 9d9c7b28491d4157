#pragma once

#include <Eigen/Geometry>
#include <vector>

#include "kernels/plan/schedule.hpp"

namespace braggtrace {

/// A field's protons on their way from the nozzle, before any patient.
struct FieldOptics {
    std::vector<Source> core_sources;
    std::vector<Source> halo_sources;
    /// Around each layer's spots on the isocentre plane, by the index of its tables less `first_layer`.
    std::vector<Eigen::AlignedBox2f> spot_boxes;
    int first_layer = 0;
    /// z of the last face of the nozzle, shifters and blocks, mm.
    double exit_z = 0;
    double common_shifter_depth = 0;
    double sharpest_peak = 0;  ///< the least bragg_peak_sigma, mm
};

/// Also adds the field's layers and spots to the schedule. Layers that stop in their shifters are left out.
FieldOptics carry_to_patient(const Field& field, Schedule& schedule);

}  // namespace braggtrace

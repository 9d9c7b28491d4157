#pragma once

#include "app/dose_case.hpp"

namespace braggtrace {

// The steps of `load_case` that concern the beams, in their order.

/// Keeps the beams and the fraction group that the options choose, and says so in the dose's header.
void choose_beams(Case& loaded);

/// Reads the machine files and completes the beams. Returns the machines by TreatmentMachineName.
std::map<std::string, Machine> bind_machines(Case& loaded);

/// Settles each beam's patient position and isocentre. `ct_position` is the CT's PatientPosition, if any.
void place_beams(Case& loaded, const std::string& ct_position);

/// Refuses fields that enter a cropped CT, cross metal, or start inside the patient.
void check_beam_paths(Case& loaded, bool is_uniform_phantom);

}  // namespace braggtrace

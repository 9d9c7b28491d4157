#pragma once

#include "core/plan.hpp"
#include "io/dicom_file.hpp"

namespace braggtrace {

/// Fills in a beam's angles, isocentre and layers from its item of the IonBeamSequence. The spots are taken
/// off `spots_left`, the rest of the plan's limit.
void read_control_points(const DicomItem& item, Beam& beam, std::size_t& spots_left);

}  // namespace braggtrace

#pragma once

namespace braggtrace {

/// Prepares DCMTK's global state, once. DicomFile calls it.
void set_up_dcmtk();

}  // namespace braggtrace

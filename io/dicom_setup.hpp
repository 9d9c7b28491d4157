#pragma once

namespace braggtrace {

/// Prepares DCMTK's global state, once. DicomFile calls it.
void set_up_dcmtk();

/// Registers the JPEG, JPEG-LS and RLE decoders, once.
void set_up_decoders();

}  // namespace braggtrace

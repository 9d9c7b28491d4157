#pragma once

namespace braggtrace {

/// Prepares DCMTK's global state, once. DicomFile calls it; but it touches the environment, so a program
/// with threads of its own calls it before it starts them.
void set_up_dcmtk();

/// Registers the JPEG, JPEG-LS and RLE decoders, once.
void set_up_decoders();

}  // namespace braggtrace

#pragma once

#include "object/binary.h"

namespace inspect {

bool is_pdb(Bytes bytes);

/// A PDB seen as a debug file: its identity and its image's sections, at an image base of 0.
BinaryPtr open_pdb(Origin origin);

}  // namespace inspect

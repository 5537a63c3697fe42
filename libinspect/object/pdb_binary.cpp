#include "object/pdb_binary.h"

namespace inspect {

bool is_pdb(Bytes bytes) { return as_text(bytes).starts_with("Microsoft C/C++ MSF 7.00"); }

BinaryPtr open_pdb(Origin /*origin*/) { fail("a PDB, which xinspect does not read yet"); }

}  // namespace inspect

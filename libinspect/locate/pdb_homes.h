#pragma once

#include "locate/search.h"

namespace inspect {

/// The PDB of the search's binary, which may be that binary itself. Null if there is none that can be used.
/// Records each place that it tries, so call it once.
const Binary* find_pdb(Search& search);

}  // namespace inspect

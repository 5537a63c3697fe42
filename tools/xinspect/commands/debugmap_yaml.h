#pragma once

#include "locate/debug_map_objects.h"

namespace xinspect {

/// One document in the form that `dsymutil -y` reads. A stale object is left with no symbols, so that no wrong line
/// reaches the dSYM, unless the search allows a mismatch.
void print_dsymutil_yaml(const inspect::Search& search, const inspect::DebugMapObjects& objects);

}  // namespace xinspect

#pragma once

#include "locate/debug_map_objects.h"

namespace xinspect::debugmap_command {

/// One document in the form that `dsymutil -y` reads. So that no wrong line reaches the dSYM, an object is left with no
/// symbols if it is stale (unless the search allows a mismatch) or if dsymutil would open another in its place.
void print_dsymutil_yaml(const inspect::Search& search, const inspect::DebugMapObjects& objects);

}  // namespace xinspect::debugmap_command

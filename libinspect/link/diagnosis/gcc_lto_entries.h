// GCC's bitcode does not say which variable is in which section, so the entries that it hides are found by trial links.
#pragma once

#include "link/collection/outcome.h"
#include "link/diagnosis/real_link.h"

namespace inspect::link {

/// Adds to the report the entries that the optimiser dropped, and those in members that stayed in their archives.
void find_entries_in_gcc_bitcode(RealLinker& real, const Invocation& invocation, const Collection& collection,
                                 size_t table, TableReport& report);

}  // namespace inspect::link

// What a link's graph can say about bitcode, before and after the linker has compiled it.
#pragma once

#include "link/command/options.h"
#include "link/inputs/graph.h"

namespace inspect::link {

/// A variable in bitcode gives way to its compiled self. What is left is what the optimiser dropped.
void retire_compiled_atoms(Graph& graph, size_t first_compiled);

/// Adds to `gaps` the first bitcode input, unless it has been compiled, and each input with a gap of its own.
void add_unreadable_inputs(const Graph& graph, bool is_compiled, Gaps& gaps);

}  // namespace inspect::link

// The Itanium C++ ABI puts a class's virtual table and type information in the object that defines its key function:
// the first virtual function that is neither pure nor inline.
#pragma once

#include "link/diagnosis/failure.h"
#include "link/inputs/graph.h"

namespace inspect::link {

/// Gives the failure its cause, and names the key function if the sources of an object that needs `symbol` show it.
void explain_missing_class_table(const Graph& graph, std::string_view symbol, Failure& failure);

}  // namespace inspect::link

// The DW_TAG_call_site entries of a function, and GNU's older form of them.
#pragma once

#include "base/described_calls.h"
#include "debuginfo/dwarf/function_index.h"

namespace inspect::dwarf {

FunctionCalls read_function_calls(const Unit& unit, const Function& function);

}  // namespace inspect::dwarf

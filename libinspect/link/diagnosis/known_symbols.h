// What an undefined symbol's name alone says of where it should come from. That is all there is to go by in a log.
#pragma once

#include "inspect/types.h"
#include "link/diagnosis/failure.h"

namespace inspect::link {

/// Gives the failure a cause if its symbol belongs to a library or runtime of the toolchain, to newlib's system calls
/// or to a linker script, or is a class's virtual table. Returns whether it did.
bool explain_by_name(Failure& failure, Format format);

/// `Oven` for "vtable for Oven", and likewise for its type information and its VTT. Empty for any other symbol.
std::string_view class_of_table(std::string_view demangled);

/// One of the functions that newlib leaves to the board.
bool is_system_call(std::string_view symbol);

}  // namespace inspect::link

// Writes the rules of any unwind info as the `STACK CFI` and `STACK WIN` records of a Breakpad symbol file.
#pragma once

#include "symbolize/module.h"

namespace inspect::unwind {

/// Gives `write` whole lines, for all the unwind info in the module's binary and debug files. Where several tables
/// cover some code, the one that unwinding would use is taken. Addresses are offsets from the image's base.
/// Returns what had to be left out, and throws only what `write` throws.
Problems write_stack_records(const Module& module, const std::function<void(std::string_view)>& write);

}  // namespace inspect::unwind

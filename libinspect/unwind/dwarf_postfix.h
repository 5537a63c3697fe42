// Puts a DWARF expression in Breakpad's postfix language, which has no comparisons, shifts or jumps.
#pragma once

#include <string>

#include "unwind/processor.h"

namespace inspect::unwind {

struct Postfix {
  std::string text;
  /// Set if the expression comes to a register and an offset.
  std::optional<Location> location;
};

/// Nothing if it cannot be put so. With `has_cfa`, the stack starts with the CFA. A `pc` takes the place of that
/// register, so that what depends only on it becomes a number.
std::optional<Postfix> dwarf_as_postfix(const Processor& processor, Bytes expression, bool has_cfa,
                                        std::optional<u64> pc);

}  // namespace inspect::unwind

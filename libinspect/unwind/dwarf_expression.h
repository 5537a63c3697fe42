// The DWARF expressions that call frame information may hold: arithmetic on registers and memory.
#pragma once

#include "unwind/step.h"

namespace inspect::unwind {

/// The value left on top of the stack, which starts with `initial` if there is one. `slide` moves DW_OP_addr.
u64 evaluate_dwarf(Bytes expression, const Callee& callee, std::optional<u64> initial, u64 slide);

/// What an operation pushes, if it is one that pushes a constant.
std::optional<u64> read_dwarf_constant(u8 code, Reader& in);

/// The result of an operation on two values. Nothing for any other operation, and for a division by zero.
std::optional<u64> combine_dwarf_values(const Processor& processor, u8 code, u64 left, u64 right);

}  // namespace inspect::unwind

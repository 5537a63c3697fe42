// From a frame's registers to its caller's, by a rule.
#pragma once

#include <functional>

#include "unwind/memory.h"
#include "unwind/processor.h"

namespace inspect::unwind {

/// The frame whose caller is wanted.
struct Callee {
  const Processor& processor;
  const Memory& memory;
  const Registers& registers;
  /// It was stopped at `pc()`, which may be within a prologue or an epilogue. Otherwise `pc()` is a return address.
  bool is_interrupted = false;
  /// 32-bit Windows: the bytes of arguments of the call that it is making.
  u32 argument_size = 0;
  /// Whether an address is in code, and not known to follow anything but a call.
  std::function<bool(u64)> may_be_return_address;

  u64 pc() const { return processor.instruction_address(registers.get(processor.program_counter)); }
  u64 sp() const { return registers.get(processor.stack_pointer); }
  /// Within the current instruction. A call that never returns may be the last of its function.
  u64 lookup_address() const { return pc() - (is_interrupted ? 0 : 1); }
};

struct Step {
  Registers caller;
  Transfer transfer = Transfer::call;
  /// 32-bit Windows: the bytes of arguments that the callee was passed.
  u32 parameter_size = 0;
  /// Where the return address was, for a step that cannot tell the caller's stack pointer.
  std::optional<u64> return_slot;
};

/// `base` is where the process has the header of the rule's image. Throws if the caller's address needs a register or
/// memory that is not at hand.
Step step_by_rule(const FrameRule& rule, const Callee& callee, u64 base = 0);

/// Nothing if a rule of 32-bit Windows leads to no return address.
std::optional<Step> step_by_any_rule(const Rule& rule, const Callee& callee, u64 base);

}  // namespace inspect::unwind

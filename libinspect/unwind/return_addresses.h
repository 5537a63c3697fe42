// Judges a word that may be a return address, by where it points and by the instruction before that. Each `address`
// keeps its instruction-set bit.
#pragma once

#include "unwind/target.h"

namespace inspect::unwind {

enum class Verdict {
  /// It follows a call, or is the stub that signal handlers return to.
  return_address,
  /// It points into code whose bytes are not at hand.
  unchecked,
  other,
};

/// Enough bytes for any call, or as many as there are at the start of a section.
Bytes code_before(Target& target, u64 address);

Verdict judge_return_address(Target& target, u64 address);

/// Whether a file lists a function that has the address inside it, as a return address would be.
bool is_inside_listed_function(Target& target, u64 address);

/// Whether the address follows a call or, where its code is not at hand, is not known to start a function.
bool may_be_left_by_call(Target& target, u64 address);

std::optional<Call> call_before(Target& target, u64 address);

/// Whether the instruction before `address` is a direct call of the function that `pc` is in.
bool calls_function_at(Target& target, u64 address, u64 pc);

/// Without a pointer-authentication signature. One that leads to no code either way is returned as it is.
u64 without_signature(Target& target, const Registers& registers, u64 address);

/// The layout of the kernel's frame, if signal handlers return to this address. Otherwise null.
const SignalFrame* signal_frame_at(Target& target, u64 address);

}  // namespace inspect::unwind

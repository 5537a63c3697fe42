// Ways to find a caller with no unwind info. Each gives only a candidate, whose return address must still be judged.
#pragma once

#include "unwind/target.h"

namespace inspect::unwind {

/// On 64-bit Windows, code with no unwind info is a leaf that leaves the stack alone. Some assembly breaks that rule,
/// so the result has to look like a return address.
std::optional<Step> step_from_omitted_leaf(Target& target, const Callee& callee);

/// For a callee whose return address is where the call left it: a leaf, a stub, a function that was just called, or
/// the place with no code that a bad call led to.
std::optional<Step> step_from_entry(Target& target, const Callee& callee);

/// By the instructions with which the callee built its frame.
std::optional<Step> step_by_prologue(Target& target, const Callee& callee);

/// By the record that the frame pointer points to, which must not lie below `lowest`.
std::optional<Step> step_by_frame_pointer(Target& target, const Callee& callee, u64 lowest);

/// By the first word from `lowest` upwards that could be a return address.
std::optional<Step> step_by_scanning(Target& target, const Callee& callee, u64 lowest);

}  // namespace inspect::unwind

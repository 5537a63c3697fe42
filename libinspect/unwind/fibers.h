// A fiber's stack ends with a return address of 0, but an overflowing memset() writes one too. That leaves the outer
// frames in place, or else a long run of zeros; and so does a fiber whose stack is an array in another's frame.
#pragma once

#include "unwind/target.h"

namespace inspect::unwind {

/// Whether the stack shows the callee to be a fiber's first function. `step` leads from it to the address 0, and
/// `bottom` is the least that its stack pointer can be.
bool starts_fiber(Target& target, const Callee& callee, const Step& step, u64 bottom);

}  // namespace inspect::unwind

// Go's runtime does some of its work on a stack of the thread's own, and saves the registers of the goroutine that it
// left in that goroutine's `g`. Its own unwinder goes on from there.
#pragma once

#include "unwind/step.h"

namespace inspect::unwind {

struct LeftGoroutine {
  enum class State : u8 {
    /// The registers do not lead to the runtime's records.
    unknown,
    /// The callee is still on the stack that it was called on.
    not_left,
    left,
  };
  struct Saved {
    u64 goroutine = 0;
    u64 stack_pointer = 0;
    u64 program_counter = 0;
    u64 link_register = 0;
  };

  State state = State::unknown;
  /// Nothing if the thread has given its goroutine up.
  std::optional<Saved> saved;
};

LeftGoroutine find_left_goroutine(const Callee& callee);

}  // namespace inspect::unwind

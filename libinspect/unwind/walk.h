// From a thread's registers to the address of each of its frames.
#pragma once

#include <tuple>

#include "inspect/stack.h"
#include "unwind/limits.h"
#include "unwind/target.h"

namespace inspect::unwind {

struct WalkedFrame {
  u64 address = 0;
  FoundBy found_by = FoundBy::context;
  /// The address is that of the next instruction to run, and follows no call.
  bool is_interrupted = false;
  /// It is the stub that signal handlers return to.
  bool is_signal_frame = false;
  /// It, or a frame inside it, was found by scanning.
  bool is_guess = false;
  /// It made a tail call, so only debug info shows it. Its address is the one after the jump.
  bool is_tail_call = false;
  /// Frames may be missing between it and the one before.
  bool follows_gap = false;
  /// 0 if it is not known.
  u64 stack_pointer = 0;

  /// Frames are equal if they would be shown alike, wherever on a stack they are.
  bool operator==(const WalkedFrame& other) const {
    const auto shown = [](const WalkedFrame& frame) {
      return std::tie(frame.address, frame.found_by, frame.is_interrupted, frame.is_signal_frame, frame.is_guess,
                      frame.is_tail_call, frame.follows_gap);
    };
    return shown(*this) == shown(other);
  }
};

struct Walk {
  /// Innermost first.
  std::vector<WalkedFrame> frames;
  /// Empty if the stack's end was reached.
  Reason stopped;
  /// Why frames may be missing, at the first place where they may. Empty if there is none.
  Reason gap;
  /// What the innermost signal's frame saved.
  std::optional<Registers> interrupted;
};

struct WalkOptions {
  /// Where nothing else finds a caller, take the next word on the stack that could be a return address.
  bool scan = false;
  size_t most_frames = limits::thread_frames;
};

/// Throws nothing: damage becomes the reason for stopping.
Walk walk_stack(Target& target, const Registers& context, const WalkOptions& options);

}  // namespace inspect::unwind

// `.ARM.exidx` describes only a function's body, and leaves out the functions that no exception passes through. The few
// instructions with which compilers build and leave a frame say the rest.
#pragma once

#include "unwind/rule.h"

namespace inspect::unwind {

/// Follows a function from its start, one instruction at a time.
class ArmPrologue {
 public:
  ArmPrologue(Bytes code, bool is_thumb) : code_(code), is_thumb_(is_thumb) {}

  /// False at the end of the code.
  bool advance();

  u64 offset() const { return offset_; }
  /// How far the stack pointer has been lowered.
  u64 depth() const { return depth_; }
  /// Whether the register has been set from the stack pointer.
  bool points_to_frame(unsigned number) const { return (frame_pointers_ >> number & 1) != 0; }
  /// Whether the last instruction was a call, or gave back some of the stack.
  bool has_left_prologue() const { return has_left_; }
  /// The offset that the last instruction goes to, if it was a short conditional branch forwards.
  std::optional<u64> branch() const { return branch_; }
  /// Whether the last instruction was one that never goes on to the next.
  bool has_ended_block() const { return has_ended_block_; }

  FrameRule rule() const;

 private:
  void push(u32 registers);
  void follow_arm(u32 word);
  void follow_short_thumb(u32 half);
  void follow_long_thumb(u32 word);

  Bytes code_;
  bool is_thumb_;
  u64 offset_ = 0;
  u64 depth_ = 0;
  u32 frame_pointers_ = 0;
  bool has_left_ = false;
  bool has_ended_block_ = false;
  std::optional<u64> branch_;
  /// The depth of each register's first save, or 0.
  std::array<u64, 16> saves_{};
};

/// The rule after `code`, which starts a function.
FrameRule read_arm_prologue(Bytes code, bool is_thumb);

/// The rule at the start of `code`, if that is the rest of an epilogue. `before` ends there.
std::optional<FrameRule> read_arm_exit(Bytes before, Bytes code, bool is_thumb);

}  // namespace inspect::unwind

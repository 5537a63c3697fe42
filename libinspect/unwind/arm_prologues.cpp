#include "unwind/arm_prologues.h"

namespace inspect::unwind {
namespace {

/// A long Thumb instruction is given with its first half on top, as Arm's manual shows it.
struct ArmInstruction {
  u32 bits = 0;
  /// 0 if the code ends within it.
  unsigned size = 0;
};

ArmInstruction read_arm_instruction(Bytes code, bool is_thumb) {
  const auto half = [&](size_t at) -> u32 { return load<u16>(code.subspan(at).data(), ByteOrder::little); };
  if (is_thumb && code.size() >= 2 && half(0) < 0xe800) return {half(0), 2};
  if (code.size() < 4) return {};
  return {is_thumb ? half(0) << 16 | half(2) : half(2) << 16 | half(0), 4};
}

u32 expand_arm_immediate(u32 word) { return std::rotr(word & 0xff, static_cast<int>(word >> 7 & 30)); }

u32 thumb_immediate(u32 word) { return (word >> 26 & 1) << 11 | (word >> 12 & 7) << 8 | (word & 0xff); }

/// Leaves out the patterns that repeat a byte, which are no frame's size.
u32 expand_thumb_immediate(u32 field) {
  return field < 0x400 ? field & 0xff : std::rotr(0x80 | (field & 0x7f), static_cast<int>(field >> 7));
}

bool is_vector_push(u32 word) { return (word & 0xffbf0e00) == 0xed2d0a00; }

/// From the start of `cbz`, `cbnz` or a conditional `b`.
std::optional<u64> forward_branch_distance(ArmInstruction instruction, bool is_thumb) {
  const u64 bits = instruction.bits;
  if (!is_thumb)
    return (bits & 0x0f800000) == 0x0a000000 && bits >> 28 < 0xe ? std::optional(8 + 4 * (bits & 0x7fffff))
                                                                 : std::nullopt;
  if (instruction.size != 2) return std::nullopt;
  if ((bits & 0xf500) == 0xb100) return 4 + ((bits >> 3 & 0x40) | (bits >> 2 & 0x3e));
  return (bits & 0xf080) == 0xd000 && bits < 0xde00 ? std::optional(4 + 2 * (bits & 0x7f)) : std::nullopt;
}

/// What an instruction does towards leaving a function.
struct EpilogueStep {
  u32 popped = 0;
  u32 released = 0;
  bool returns = false;
  bool jumps = false;
};

EpilogueStep read_epilogue_step(ArmInstruction instruction, bool is_thumb) {
  const u32 bits = instruction.bits;
  if (instruction.size == 2) {
    if ((bits & 0xfe00) == 0xbc00) return {.popped = (bits & 0xff) | (bits & 0x100) << 7};
    if ((bits & 0xff80) == 0xb000) return {.released = 4 * (bits & 0x7f)};
    return {.returns = bits == 0x4770, .jumps = (bits & 0xf800) == 0xe000 || (bits & 0xff87) == 0x4700};
  }
  if ((bits & 0xffff0000) == 0xe8bd0000) return {.popped = bits & 0xffff};
  if ((bits & 0xffff0fff) == (is_thumb ? 0xf85d0b04 : 0xe49d0004)) return {.popped = 1U << (bits >> 12 & 15)};
  if ((bits & 0xffbf0e00) == 0xecbd0a00) return {.released = 4 * (bits & 0xff)};
  if (!is_thumb) {
    if ((bits & 0xfffff000) == 0xe28dd000) return {.released = expand_arm_immediate(bits)};
    return {.returns = bits == 0xe12fff1e, .jumps = bits >> 24 == 0xea || (bits & 0xfffffff0) == 0xe12fff10};
  }
  if ((bits & 0xfbef8f00) == 0xf10d0d00) return {.released = expand_thumb_immediate(thumb_immediate(bits))};
  if ((bits & 0xfbff8f00) == 0xf20d0d00) return {.released = thumb_immediate(bits)};
  return {.jumps = (bits & 0xf800d000) == 0xf0009000};
}

}  // namespace

void ArmPrologue::push(u32 registers) {
  for (unsigned number = 16; number-- > 0;) {
    if ((registers >> number & 1) == 0) continue;
    depth_ += 4;
    if (saves_[number] == 0) saves_[number] = depth_;
  }
}

void ArmPrologue::follow_arm(u32 word) {
  if ((word & 0xffff0000) == 0xe92d0000) push(word & 0xffff);
  if ((word & 0xffff0fff) == 0xe52d0004) push(1U << (word >> 12 & 15));
  if ((word & 0xfffff000) == 0xe24dd000) depth_ += expand_arm_immediate(word);
  if (is_vector_push(word)) depth_ += u64{4} * (word & 0xff);
  if ((word & 0xffff0000) == 0xe28d0000 || (word & 0xffff0fff) == 0xe1a0000d)
    frame_pointers_ |= 1U << (word >> 12 & 15);
  const bool is_call = word >> 24 == 0xeb || word >> 25 == 0x7d || (word & 0xfffffff0) == 0xe12fff30;
  has_left_ = is_call || (word & 0xffff0000) == 0xe8bd0000 || (word & 0xfffff000) == 0xe28dd000;
}

void ArmPrologue::follow_short_thumb(u32 half) {
  if ((half & 0xfe00) == 0xb400) push((half & 0xff) | (half & 0x100) << 6);
  if ((half & 0xff80) == 0xb080) depth_ += u64{4} * (half & 0x7f);
  if ((half & 0xf800) == 0xa800) frame_pointers_ |= 1U << (half >> 8 & 7);
  if ((half & 0xff78) == 0x4668) frame_pointers_ |= 1U << ((half >> 4 & 8) | (half & 7));
  has_left_ = (half & 0xff87) == 0x4780 || (half & 0xfe00) == 0xbc00 || (half & 0xff80) == 0xb000;
}

void ArmPrologue::follow_long_thumb(u32 word) {
  if ((word & 0xffff0000) == 0xe92d0000) push(word & 0xffff);
  if ((word & 0xffff0fff) == 0xf84d0d04) push(1U << (word >> 12 & 15));
  if ((word & 0xfbef8f00) == 0xf1ad0d00) depth_ += expand_thumb_immediate(thumb_immediate(word));
  if ((word & 0xfbff8f00) == 0xf2ad0d00) depth_ += thumb_immediate(word);
  if (is_vector_push(word)) depth_ += u64{4} * (word & 0xff);
  if ((word & 0xfbef8000) == 0xf10d0000) frame_pointers_ |= 1U << (word >> 8 & 15);
  has_left_ =
      (word & 0xf800c000) == 0xf000c000 || (word & 0xffff0000) == 0xe8bd0000 || (word & 0xfbef8f00) == 0xf10d0d00;
}

bool ArmPrologue::advance() {
  const ArmInstruction next = read_arm_instruction(code_.subspan(offset_), is_thumb_);
  if (next.size == 0) return false;
  const std::optional<u64> distance = forward_branch_distance(next, is_thumb_);
  branch_ = distance ? std::optional(offset_ + *distance) : std::nullopt;
  const EpilogueStep step = read_epilogue_step(next, is_thumb_);
  has_ended_block_ = step.returns || step.jumps || (step.popped >> arm::pc & 1) != 0;
  offset_ += next.size;
  if (!is_thumb_) {
    follow_arm(next.bits);
  } else if (next.size == 2) {
    follow_short_thumb(next.bits);
  } else {
    follow_long_thumb(next.bits);
  }
  return true;
}

FrameRule ArmPrologue::rule() const {
  FrameRule rule;
  rule.cfa = Location::value(arm::sp, depth_);
  // The first four are pushed only as padding, or as variable arguments.
  for (unsigned number = arm::r4; number <= arm::lr; ++number) {
    if (saves_[number] != 0 && number != arm::sp) rule.set(number, Location::saved(Location::cfa, -saves_[number]));
  }
  rule.return_address = rule.of(arm::lr);
  return rule;
}

FrameRule read_arm_prologue(Bytes code, bool is_thumb) {
  constexpr u64 longest_prologue = 256;
  ArmPrologue prologue(code, is_thumb);
  while (prologue.offset() < longest_prologue && !prologue.has_left_prologue() && prologue.advance()) {
  }
  return prologue.rule();
}

std::optional<FrameRule> read_arm_exit(Bytes before, Bytes code, bool is_thumb) {
  constexpr unsigned longest_epilogue = 6;
  const auto pops_link = [](const EpilogueStep& step) { return (step.popped >> arm::lr & 1) != 0; };
  bool has_link =
      before.size() >= 4 && pops_link(read_epilogue_step(read_arm_instruction(before.last(4), is_thumb), is_thumb));
  FrameRule rule;
  rule.cfa = Location::value(arm::sp);
  for (unsigned count = 0; count < longest_epilogue; ++count) {
    const ArmInstruction instruction = read_arm_instruction(code, is_thumb);
    const EpilogueStep step = read_epilogue_step(instruction, is_thumb);
    for_each_register(step.popped, [&](unsigned number) { rule.pop(number, 4); });
    rule.cfa.offset += step.released;
    has_link |= pops_link(step);
    if (step.returns || rule.has(arm::pc) || (step.jumps && has_link)) {
      rule.return_address = rule.of(rule.has(arm::pc) ? arm::pc : arm::lr);
      return rule;
    }
    if (step.popped == 0 && step.released == 0) break;
    code = code.subspan(instruction.size);
  }
  return std::nullopt;
}

}  // namespace inspect::unwind

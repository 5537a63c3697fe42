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

u32 thumb_immediate(u32 word) { return (word >> 26 & 1) << 11 | (word >> 12 & 7) << 8 | (word & 0xff); }

/// Leaves out the patterns that repeat a byte, which are no frame's size.
u32 expand_thumb_immediate(u32 field) {
  return field < 0x400 ? field & 0xff : std::rotr(0x80 | (field & 0x7f), static_cast<int>(field >> 7));
}

bool is_vector_push(u32 word) { return (word & 0xffbf0e00) == 0xed2d0a00; }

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
  if ((word & 0xfffff000) == 0xe24dd000) depth_ += std::rotr(word & 0xff, static_cast<int>(word >> 7 & 30));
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

std::optional<FrameRule> read_arm_exit(Bytes code, bool is_thumb) {
  const auto [bits, size] = read_arm_instruction(code, is_thumb);
  u32 popped = 0;
  if (size == 2 && (bits & 0xff00) == 0xbd00) popped = (bits & 0xff) | 1U << arm::pc;
  if (size == 4 && (bits & 0xffff8000) == 0xe8bd8000) popped = bits & 0xffff;
  if (size == 4 && bits == (is_thumb ? 0xf85dfb04 : 0xe49df004)) popped = 1U << arm::pc;
  if (popped == 0 && bits != (is_thumb ? 0x4770 : 0xe12fff1e)) return std::nullopt;
  FrameRule rule;
  rule.cfa = Location::value(arm::sp);
  for_each_register(popped, [&](unsigned number) { rule.pop(number, 4); });
  rule.return_address = rule.of(popped != 0 ? arm::pc : arm::lr);
  return rule;
}

}  // namespace inspect::unwind

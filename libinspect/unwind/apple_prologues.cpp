#include "unwind/apple_prologues.h"

#include "base/reader.h"
#include "unwind/x64_epilogue.h"

namespace inspect::unwind {
namespace {

/// The bytes that `code` pushes, if it does nothing else.
std::optional<u64> pushed_size(Bytes code) {
  constexpr size_t longest_pushes = 32;
  if (code.size() > longest_pushes) return std::nullopt;
  u64 size = 0;
  for (const u8 byte : code) {
    if (byte != 0x41 && (byte & 0xf8) != 0x50) return std::nullopt;
    if (byte != 0x41) size += 8;
  }
  return size;
}

/// What an arm64 instruction adds to the stack pointer, if it is an `add`, a `sub`, or a pair's load or store that
/// writes its address back.
u64 stack_change(u32 instruction) {
  if ((instruction & 0xbf8003ff) == 0x910003ff) {
    const u64 amount = u64{instruction >> 10 & 0xfff} << ((instruction >> 22 & 1) * 12);
    return (instruction >> 30 & 1) != 0 ? -amount : amount;
  }
  const bool is_pair = (instruction & 0xfe8003e0) == 0xa88003e0 || (instruction & 0xfe8003e0) == 0x6c8003e0;
  return is_pair ? static_cast<u64>(i64{static_cast<std::int32_t>(instruction << 10) >> 25} * 8) : 0;
}

/// `add x29, sp, N`, which is also how `mov x29, sp` is encoded.
bool sets_frame_pointer(u32 instruction) { return (instruction & 0xffc003ff) == 0x910003fd; }

/// `ldp` from the stack, of any registers but the frame record.
bool reloads_other_pair(u32 instruction) {
  const bool is_pair = (instruction & 0xfe4003e0) == 0xa84003e0 || (instruction & 0xfe4003e0) == 0x6c4003e0;
  return is_pair && (instruction & 0x04007c1f) != 0x781d;
}

/// How much the rest of an epilogue adds to the stack pointer, if `code` is one that has reloaded the frame record.
std::optional<u64> arm64_epilogue_depth(Bytes code) {
  constexpr u32 autibsp = 0xd50323ff, ret = 0xd65f03c0, retab = 0xd65f0fff;
  constexpr size_t longest_epilogue = 64;
  u64 depth = 0;
  for (Reader in(code, ByteOrder::little, "code"); in.remaining() >= 4 && in.offset() < longest_epilogue;) {
    const u32 instruction = in.read_u32();
    if (instruction == ret || instruction == retab) return depth;
    const bool is_add = (instruction & 0xff8003ff) == 0x910003ff;
    if (!is_add && !reloads_other_pair(instruction) && instruction != autibsp) break;
    depth += stack_change(instruction);
  }
  return std::nullopt;
}

}  // namespace

std::optional<FrameRule> read_apple_x64_edge(const Processor& processor, const AppleCode& code,
                                             const std::function<bool(u64 target)>& leaves_function) {
  // A frameless function may end its pushes with `push rax` in place of a `sub`, and the count is right then too.
  if (const auto size = code.before ? pushed_size(*code.before) : std::nullopt) return processor.rule_at_depth(*size);
  // These also find a prologue that was moved behind an early return.
  if (code.has_frame_pointer && as_text(code.after).starts_with("\x55\x48\x89\xe5")) return processor.rule_at_depth(0);
  if (code.has_frame_pointer && as_text(code.after).starts_with("\x48\x89\xe5")) return processor.rule_at_depth(8);
  const bool follows_pop_rbp = code.before && as_text(*code.before).ends_with('\x5d');
  return read_x64_epilogue(code.after, code.offset,
                           [&](u64 target) { return follows_pop_rbp || leaves_function(target); });
}

std::optional<FrameRule> read_apple_arm64_edge(const Processor& processor, const AppleCode& code) {
  constexpr size_t longest_prologue = 256;
  if (const auto depth = arm64_epilogue_depth(code.after)) return processor.rule_at_depth(*depth);
  if (!code.before || code.before->size() > longest_prologue) return std::nullopt;
  u64 depth = 0;
  for (Reader in(*code.before, ByteOrder::little, "code"); in.remaining() >= 4;) {
    const u32 instruction = in.read_u32();
    if (code.has_frame_pointer && sets_frame_pointer(instruction)) return std::nullopt;
    // An epilogue that lies before `pc` is on another path.
    if (static_cast<i64>(stack_change(instruction)) < 0) depth -= stack_change(instruction);
  }
  return processor.rule_at_depth(depth);
}

}  // namespace inspect::unwind

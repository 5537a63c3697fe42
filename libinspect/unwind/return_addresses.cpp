#include "unwind/return_addresses.h"

#include <algorithm>

namespace inspect::unwind {

Bytes code_before(Target& target, u64 address) {
  for (const u64 size : {8, 7, 6, 5, 4, 2}) {
    const Bytes code = target.code_from(address - size);
    if (code.size() >= size) return code.first(size);
  }
  return {};
}

Verdict judge_return_address(Target& target, u64 address) {
  const u64 next = target.processor().instruction_address(address);
  if (target.place_of(next - 1) == Target::Place::not_code && target.place_of(next) == Target::Place::not_code)
    return Verdict::other;
  const Bytes code = code_before(target, next);
  if (target.processor().call_before(code, address) || signal_frame_at(target, address) != nullptr)
    return Verdict::return_address;
  return code.empty() ? Verdict::unchecked : Verdict::other;
}

bool is_inside_listed_function(Target& target, u64 address) {
  return target.function_at(target.processor().instruction_address(address) - 1).start.has_value() &&
         target.function_at(target.processor().instruction_address(address)).start !=
             target.processor().instruction_address(address);
}

bool may_be_left_by_call(Target& target, u64 address) {
  const Verdict verdict = judge_return_address(target, address);
  if (verdict != Verdict::unchecked) return verdict == Verdict::return_address;
  const u64 next = target.processor().instruction_address(address);
  return target.function_at(next).start != next;
}

std::optional<Call> call_before(Target& target, u64 address) {
  const Processor& processor = target.processor();
  std::optional<Call> call =
      processor.call_before(code_before(target, processor.instruction_address(address)), address);
  // Bytes that can be read either way are a direct call only if that leads to code.
  if (call && call->target && call->may_be_indirect && target.place_of(*call->target) == Target::Place::not_code)
    call->target.reset();
  return call;
}

/// Most linkers give their stubs neither a symbol nor unwind info, so there only nearness shows what was called.
bool calls_function_at(Target& target, u64 address, u64 pc) {
  constexpr u64 longest_stub = 24;
  const std::optional<Call> call = call_before(target, address);
  if (!call || !call->target) return false;
  const std::optional<u64> start = target.function_at(pc).start;
  return start ? *call->target - *start <= target.processor().local_entry : pc - *call->target < longest_stub;
}

u64 without_signature(Target& target, const Registers& registers, u64 address) {
  const Processor& processor = target.processor();
  if (const auto mask = registers.find(processor.signature_mask)) return processor.without_tag(address & ~*mask);
  for (const unsigned width : processor.address_widths) {
    const u64 plain = address & ((u64{1} << width) - 1);
    if (plain == 0 || target.place_of(plain) != Target::Place::not_code) return plain;
    // An address with no high bit set is very likely unsigned, and cutting it would invent a place for it.
    if (address >> 47 == 0) break;
  }
  return address;
}

const SignalFrame* signal_frame_at(Target& target, u64 address) {
  if (!target.has_linux_signals()) return nullptr;
  const u64 start = target.processor().instruction_address(address);
  const std::string_view code = as_text(target.code_from(start));
  const Target::Function function = code.empty() ? target.function_at(start) : Target::Function();
  const auto frames = target.processor().signal_frames;
  const auto found = std::ranges::find_if(frames, [&](const SignalFrame& frame) {
    return code.starts_with(frame.code) ||
           (function.start == start && !function.name.empty() && function.name == frame.symbol);
  });
  return found != frames.end() ? &*found : nullptr;
}

}  // namespace inspect::unwind

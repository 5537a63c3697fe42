#include "unwind/fibers.h"

#include "support/error.h"
#include "unwind/return_addresses.h"

namespace inspect::unwind {
namespace {

/// What is in the words above a frame.
struct WordsAbove {
  /// Each with the address of its word. Some may be left over from earlier calls.
  std::vector<std::pair<u64, u64>> return_addresses;
  bool is_all_zero = true;
};

WordsAbove look_above(Target& target, const Callee& callee, u64 start) {
  constexpr u64 searched_words = 256;
  WordsAbove above;
  for (u64 index = 0; index < searched_words; ++index) {
    const u64 slot = start + index * callee.processor.word_size;
    const std::optional<u64> word = callee.memory.find_word(slot);
    if (word == 0U) continue;
    above.is_all_zero = false;
    if (!word) break;
    const u64 address = without_signature(target, callee.registers, *word);
    if (may_be_left_by_call(target, address)) above.return_addresses.emplace_back(address, slot);
  }
  return above;
}

/// An overflow reaches the return address through the words below it: a buffer, and any saved registers.
bool has_zeros_below(const Callee& callee, const Step& step) {
  const u64 word = callee.processor.word_size;
  const auto may_be_zero = [&](u64 address) { return callee.memory.find_word(address).value_or(0) == 0; };
  return !step.return_slot || (may_be_zero(*step.return_slot - word) && may_be_zero(*step.return_slot - 2 * word));
}

/// How far the function at `address` has lowered the stack pointer there, if its rules go by that register.
u64 frame_size_at(Target& target, u64 address) {
  static constexpr std::array<u8, 8> zeros{};
  constexpr u64 any_stack = 1 << 20;
  const Processor& processor = target.processor();
  const Memory blank({}, processor.order, processor.word_size, [](u64) { return Bytes(zeros); });
  Registers registers;
  registers.set(processor.program_counter, address);
  registers.set(processor.stack_pointer, any_stack);
  std::optional<Step> step;
  ignoring_damage(
      [&] { step = target.step_by_unwind_info({processor, blank, registers, true, 0, [](u64) { return true; }}); });
  return step ? step->caller.find(processor.stack_pointer).value_or(any_stack) - any_stack : 0;
}

/// Whether the function that starts at `start` makes a frame of `size` bytes or more in its prologue.
bool has_frame_of(Target& target, u64 start, u64 size) {
  constexpr u64 longest_prologue = 64;
  const auto least_frame_size = target.processor().least_frame_size;
  if (least_frame_size != nullptr && least_frame_size(target.code_from(start)) >= size) return true;
  for (u64 address = start; address - start < longest_prologue && target.function_at(address).start == start;
       address += 4) {
    if (frame_size_at(target, address) >= size) return true;
  }
  return false;
}

/// Whether `caller` has a call of `called`, or one through a pointer.
bool may_call(Target& target, u64 caller, u64 called) {
  constexpr size_t longest_caller = 16 << 10;
  const Bytes code = target.code_from(caller);
  for (size_t end = 1; end <= std::min(code.size(), longest_caller); ++end) {
    const std::optional<Call> call = target.processor().call_before(code.first(end), caller + end);
    if (call && (!call->target || *call->target - called <= target.processor().local_entry))
      return target.function_at(caller + end - 1).start == caller;
  }
  return false;
}

}  // namespace

bool starts_fiber(Target& target, const Callee& callee, const Step& step, u64 bottom) {
  const WordsAbove above =
      look_above(target, callee, step.caller.find(callee.processor.stack_pointer).value_or(bottom));
  if (above.return_addresses.empty()) return !above.is_all_zero || !has_zeros_below(callee, step);
  const Target::Function function = target.function_at(callee.lookup_address());
  // A fiber's first function never returns, and a thread that has an empty frame may be about to.
  const bool has_empty_frame = callee.is_interrupted && step.return_slot == bottom;
  if (function.name == "main" || has_empty_frame) return false;

  bool may_be_overwritten = has_zeros_below(callee, step);
  for (const auto& [address, slot] : above.return_addresses) {
    // The words below a return address are the frame of the function that was called there.
    const std::optional<Call> call = call_before(target, address);
    u64 owner = call ? call->target.value_or(0) : 0;
    if (owner == 0 && target.function_at(address - 1).name.starts_with("__libc_start"))
      owner = target.function_named("main", callee.pc()).value_or(0);
    may_be_overwritten |= owner == 0;
    if (owner == 0 || owner == function.start || !target.is_in_one_image(owner, callee.pc())) continue;
    // A frame that reaches well past the callee's has that inside it, and is not its caller's.
    constexpr u64 smallest_fiber = 2048;
    if (has_frame_of(target, owner, slot - bottom + smallest_fiber)) return true;
    may_be_overwritten |= may_call(target, owner, function.start.value_or(0));
  }
  return !may_be_overwritten;
}

}  // namespace inspect::unwind

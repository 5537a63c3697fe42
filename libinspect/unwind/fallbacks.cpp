#include "unwind/fallbacks.h"

#include "support/error.h"
#include "unwind/limits.h"
#include "unwind/return_addresses.h"

namespace inspect::unwind {
namespace {

u64 return_address_of(const Callee& callee, const Step& step) {
  return step.caller.get(callee.processor.program_counter);
}

/// Nothing if the rule needs what the dump lacks.
std::optional<Step> try_rule(Target& target, const FrameRule& rule, const Callee& callee) {
  std::optional<Step> step;
  ignoring_damage([&] { step = step_by_rule(rule, callee); });
  if (step) {
    step->caller.set(callee.processor.program_counter,
                     without_signature(target, callee.registers, return_address_of(callee, *step)));
  }
  return step;
}

/// Whether the caller's own unwind info leads on from a step, to another return address or to the stack's end.
bool leads_on(Target& target, const Callee& callee, const Step& step) {
  const Callee caller{callee.processor, callee.memory, step.caller, false, 0, callee.may_be_return_address};
  std::optional<Step> next;
  ignoring_damage([&] { next = target.step_by_unwind_info(caller); });
  return next && (next->transfer == Transfer::end || callee.may_be_return_address(return_address_of(callee, *next)));
}

/// Whether the callee was entered from the call before `address`, and that address is not left over from an earlier
/// call. `step` is the one that takes it as the return address.
bool is_current_call(Target& target, const Callee& callee, u64 address, const Step& step) {
  const Processor& processor = callee.processor;
  const u64 site = processor.instruction_address(address) - 1;
  const std::optional<Call> call = call_before(target, address);
  // A direct call cannot go astray, so one that is found there is left over from earlier, as after a bad return.
  if (target.place_of(callee.pc()) == Target::Place::not_code) return !call || !call->target;
  if (calls_function_at(target, address, callee.pc())) return true;
  const Verdict verdict = judge_return_address(target, address);
  if (verdict == Verdict::other) return false;
  const std::optional<u64> start = target.function_at(callee.pc()).start;
  if (start == callee.pc()) return true;

  // What remains is a call through a PLT or a pointer, or one whose code is not at hand. A call that the callee has
  // made itself returned to its own code.
  if (target.is_in_one_image(site, callee.pc())) {
    const std::optional<u64> caller_start = target.function_at(site).start;
    if ((call && call->target) || !start || !caller_start || caller_start == start) return false;
  } else if (call && call->target && !processor.returns_by_link_register) {
    const Target::Function called = target.function_at(*call->target);
    const bool is_stub = called.start != call->target || called.name.ends_with("@plt");
    if (!is_stub) return false;
  }
  return processor.returns_by_link_register || leads_on(target, callee, step);
}

/// Nothing says which registers the callee saved.
FrameRule frame_record_rule(const Processor& processor) {
  FrameRule rule;
  rule.cfa = processor.frame_record->cfa;
  rule.return_address = processor.frame_record->return_address;
  rule.set(processor.frame_pointer, processor.frame_record->frame_pointer);
  rule.is_partial = true;
  rule.keep(processor.go.goroutine);
  return rule;
}

/// The function that `pc` is near the start of, by a call to it whose return address is near the top of the stack.
std::optional<u64> start_by_recent_call(Target& target, const Callee& callee) {
  constexpr u64 most_pushes = 8, longest_function = 256;
  for (u64 index = 1; callee.is_interrupted && !callee.processor.has_link_register() && index <= most_pushes; ++index) {
    const auto word = callee.memory.find_word(callee.sp() + index * callee.processor.word_size);
    const auto call = word && target.is_in_one_image(*word, callee.pc()) ? call_before(target, *word) : std::nullopt;
    if (call && call->target && callee.pc() - *call->target < longest_function) return call->target;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Step> step_from_omitted_leaf(Target& target, const Callee& callee) {
  if (!callee.is_interrupted || !target.omits_leaves(callee.pc())) return std::nullopt;
  const Step step = step_by_rule(callee.processor.rule_at_depth(), callee);
  return callee.may_be_return_address(return_address_of(callee, step)) ? std::optional(step) : std::nullopt;
}

std::optional<Step> step_from_entry(Target& target, const Callee& callee) {
  const Processor& processor = callee.processor;
  const auto step = callee.is_interrupted ? try_rule(target, processor.rule_at_depth(), callee) : std::nullopt;
  if (!step || !is_current_call(target, callee, return_address_of(callee, *step), *step)) return std::nullopt;
  if (!processor.has_link_register() || target.place_of(callee.pc()) == Target::Place::not_code) return step;

  // Once the frame record holds the link register, that record is the better guide.
  const auto by_record = step_by_frame_pointer(target, callee, callee.sp());
  if (by_record && return_address_of(callee, *by_record) == return_address_of(callee, *step)) return std::nullopt;
  // The callee may have lowered the stack pointer, which a caller that keeps a frame pointer does not need.
  Step without_sp = *step;
  without_sp.caller.set(processor.stack_pointer, std::nullopt);
  const bool is_sp_right = processor.frame_pointer == processor.stack_pointer ||
                           (!leads_on(target, callee, without_sp) && leads_on(target, callee, *step));
  return is_sp_right ? step : without_sp;
}

std::optional<Step> step_by_prologue(Target& target, const Callee& callee) {
  const Processor& processor = callee.processor;
  if (processor.rule_after_prologue == nullptr || !callee.registers.find(processor.stack_pointer)) return std::nullopt;
  std::optional<u64> start = target.function_at(callee.lookup_address()).start;
  if (!start) start = start_by_recent_call(target, callee);
  const Bytes code = start ? target.code_from(*start) : Bytes();
  if (code.empty() || code.size() < callee.pc() - *start) return std::nullopt;
  const auto rule = processor.rule_after_prologue(code.first(callee.pc() - *start), callee.registers);
  const auto step = rule ? try_rule(target, *rule, callee) : std::nullopt;
  if (!step) return std::nullopt;
  // The function may have moved the stack pointer again, so the word that was found needs more than to follow a call.
  const u64 address = return_address_of(callee, *step);
  const std::optional<Call> call = call_before(target, address);
  if (call && call->target && *call->target == *start) return step;
  const bool has_other_way = processor.frame_record.has_value();
  return !has_other_way && target.function_at(processor.instruction_address(address) - 1).start != start ? step
                                                                                                         : std::nullopt;
}

std::optional<Step> step_by_frame_pointer(Target& target, const Callee& callee, u64 lowest) {
  const Processor& processor = callee.processor;
  const auto record = callee.registers.find(processor.frame_pointer);
  if (!processor.frame_record || !record || *record < lowest || *record % processor.word_size != 0) return std::nullopt;
  return try_rule(target, frame_record_rule(processor), callee);
}

std::optional<Step> step_by_scanning(Target& target, const Callee& callee, u64 lowest) {
  const Processor& processor = callee.processor;
  bool has_read = false;
  for (u64 index = 0; index < limits::scanned_words; ++index) {
    const u64 slot = lowest + index * processor.word_size;
    const auto word = callee.memory.find_word(slot);
    // An overflowed stack's pointer lies below its memory.
    if (!word && has_read) break;
    if (!word) continue;
    has_read = true;
    const u64 address = without_signature(target, callee.registers, *word);
    const u64 next = processor.instruction_address(address);
    if (judge_return_address(target, address) == Verdict::other || target.function_at(next).start == next) continue;
    // Stacks hold many addresses of images' first bytes.
    if (target.place_of(next - 1) == Target::Place::not_code) continue;

    Step step{callee.registers, Transfer::call, 0, slot};
    step.caller.forget_below(processor.dwarf_registers);
    for (const u8 number : {processor.link_register, processor.status_register}) step.caller.set(number, std::nullopt);
    step.caller.set(processor.program_counter, address);
    // The word below is the caller's frame pointer if the callee kept a frame record. Otherwise it may be unchanged.
    const auto below = callee.memory.find_word(slot - processor.word_size);
    const bool has_record = below && *below > slot && callee.memory.find_word(*below);
    step.caller.set(processor.frame_pointer, has_record ? below : callee.registers.find(processor.frame_pointer));
    step.caller.set(processor.stack_pointer, processor.return_slot_depth
                                                 ? std::optional(slot + static_cast<u64>(*processor.return_slot_depth))
                                                 : std::nullopt);
    return step;
  }
  return std::nullopt;
}

}  // namespace inspect::unwind

#include "unwind/step.h"

#include "support/error.h"
#include "unwind/dwarf_expression.h"
#include "unwind/goroutines.h"
#include "unwind/postfix.h"
#include "unwind/x86_frame_data.h"

namespace inspect::unwind {
namespace {

class RuleApplier {
 public:
  RuleApplier(const FrameRule& rule, const Callee& callee, u64 base)
      : rule_(rule), callee_(callee), processor_(callee.processor), slide_(base - rule.image_base) {}

  Step run() {
    cfa_ = find_cfa();
    Step step{callee_.registers, rule_.transfer};
    if (rule_.is_partial) step.caller.forget_below(processor_.dwarf_registers);
    step.caller.set(processor_.stack_pointer, cfa_ ? std::optional(*cfa_ - processor_.cfa_bias) : std::nullopt);
    const u64 return_address = require(rule_.return_address);
    for_each_register(rule_.located(), [&](unsigned number) {
      const std::optional<u64> value = find(rule_.of(number));
      // A leaf on s390x may keep the stack pointer in a register that the dump lacks.
      if (value || number != processor_.stack_pointer) step.caller.set(number, value);
    });
    step.caller.set(processor_.program_counter, return_address);
    // A call overwrites the link register, and its return address tells the instruction set.
    if (!interrupts(rule_.transfer)) step.caller.set(processor_.link_register, std::nullopt);
    if (!rule_.has(processor_.status_register)) step.caller.set(processor_.status_register, std::nullopt);
    if (rule_.return_address.kind == Kind::saved) step.return_slot = address_of(rule_.return_address);
    return step;
  }

 private:
  using Kind = Location::Kind;

  std::optional<u64> find_cfa() const {
    if (rule_.cfa.kind == Kind::undefined) return std::nullopt;
    // A step by arm64's frame pointer leaves the stack pointer unknown, but the register points at its own saved value.
    const u8 sp = processor_.stack_pointer;
    if (rule_.cfa.kind == Kind::value && rule_.cfa.base == sp && !callee_.registers.find(sp) &&
        processor_.frame_record) {
      const Location saved = rule_.of(processor_.frame_pointer);
      const auto record = callee_.registers.find(processor_.frame_pointer);
      if (saved.kind == Kind::saved && record && (saved.base == Location::cfa || saved.base == sp)) {
        return *record + processor_.frame_record->frame_pointer.offset - saved.offset +
               (saved.base == sp ? rule_.cfa.offset : 0);
      }
    }
    return processor_.without_tag(require(rule_.cfa));
  }

  /// The base plus the offset.
  std::optional<u64> address_of(const Location& location) const {
    std::optional<u64> base = location.base == Location::cfa ? cfa_ : callee_.registers.find(location.base);
    if (!base && cfa_ && rule_.cfa.kind == Kind::value && location.base == rule_.cfa.base)
      base = *cfa_ - rule_.cfa.offset;
    return base ? std::optional(processor_.wrap(*base + location.offset)) : std::nullopt;
  }

  u64 require(const Location& location) const {
    const auto read = [&](u64 address) { return callee_.memory.read_word(processor_.without_tag(address)); };
    switch (location.kind) {
      case Kind::undefined: fail(ReasonCode::no_unwind_info, "its unwind rules do not say where its caller is");
      case Kind::value:
      case Kind::saved: {
        const std::optional<u64> address = address_of(location);
        if (!address) processor_.fail_unknown_register(location.base);
        return location.kind == Kind::value ? *address : read(*address);
      }
      case Kind::dwarf_value: return evaluate_dwarf(location.expression, callee_, cfa_, slide_);
      case Kind::dwarf_saved: return read(evaluate_dwarf(location.expression, callee_, cfa_, slide_));
      case Kind::postfix: break;
    }
    PostfixEvaluator evaluator(callee_);
    evaluator.assign(".cfa", cfa_);
    return evaluator.require(evaluator.run(as_text(location.expression)));
  }

  /// A register that the dump lacks matters only if some frame turns out to need it.
  std::optional<u64> find(const Location& location) const {
    if (location.kind == Kind::undefined) return std::nullopt;
    if (location.kind == Kind::value || location.kind == Kind::saved) {
      const std::optional<u64> address = address_of(location);
      if (!address || location.kind == Kind::value) return address;
      return callee_.memory.find_word(processor_.without_tag(*address));
    }
    std::optional<u64> value;
    ignoring_damage([&] { value = require(location); });
    return value;
  }

  const FrameRule& rule_;
  const Callee& callee_;
  const Processor& processor_;
  u64 slide_;
  std::optional<u64> cfa_;
};

/// The rule holds at the stack pointer that the callee had on the goroutine's stack.
Step step_from_go_system_stack(const FrameRule& rule, const Callee& callee, u64 base) {
  Registers registers = callee.registers;
  if (const auto goroutine = find_left_goroutine(callee).saved)
    registers.set(callee.processor.stack_pointer, goroutine->stack_pointer);
  Step step{.transfer = Transfer::stack_switch};
  ignoring_damage(
      [&] { step.caller = RuleApplier(rule, {callee.processor, callee.memory, registers}, base).run().caller; });
  return step;
}

Step step_from_go_more_stack(const FrameRule& rule, const Callee& callee, u64 base) {
  const LeftGoroutine goroutine = find_left_goroutine(callee);
  switch (goroutine.state) {
    case LeftGoroutine::State::unknown:
      fail(ReasonCode::memory_missing, "the stack goes on in a goroutine, which the dump does not lead to");
    case LeftGoroutine::State::not_left: return RuleApplier(rule, callee, base).run();
    case LeftGoroutine::State::left: break;
  }
  if (!goroutine.saved) return {.transfer = Transfer::end};
  Step step{.transfer = Transfer::go_more_stack};
  step.caller.set(callee.processor.stack_pointer, goroutine.saved->stack_pointer);
  step.caller.set(callee.processor.program_counter, goroutine.saved->program_counter);
  step.caller.set(callee.processor.link_register, goroutine.saved->link_register);
  step.caller.set(callee.processor.go.goroutine, goroutine.saved->goroutine);
  return step;
}

}  // namespace

Step step_by_rule(const FrameRule& rule, const Callee& callee, u64 base) {
  switch (rule.transfer) {
    case Transfer::end: return {.transfer = Transfer::end};
    case Transfer::go_more_stack: return step_from_go_more_stack(rule, callee, base);
    case Transfer::go_system_stack: return step_from_go_system_stack(rule, callee, base);
    case Transfer::stack_switch: {
      Step step{.transfer = Transfer::stack_switch};
      ignoring_damage([&] { step = RuleApplier(rule, callee, base).run(); });
      return step;
    }
    default: return RuleApplier(rule, callee, base).run();
  }
}

std::optional<Step> step_by_any_rule(const Rule& rule, const Callee& callee, u64 base) {
  if (const auto* data = std::get_if<X86FrameData>(&rule)) return step_by_frame_data(*data, callee, base);
  return step_by_rule(std::get<FrameRule>(rule), callee, base);
}

}  // namespace inspect::unwind

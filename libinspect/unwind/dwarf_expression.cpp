#include "unwind/dwarf_expression.h"

#include "base/reader.h"
#include "unwind/dwarf_operations.h"
#include "unwind/limits.h"

namespace inspect::unwind {
namespace {

class DwarfEvaluator {
 public:
  DwarfEvaluator(Bytes expression, const Callee& callee, u64 slide)
      : in_(expression, callee.memory.order(), "an unwind rule's expression"), callee_(callee), slide_(slide) {}

  u64 run(std::optional<u64> initial) {
    if (initial) push(*initial);
    for (unsigned steps = 0; !in_.at_end(); ++steps) {
      if (steps == limits::expression_steps) in_.fail_here("it does not end");
      execute(in_.read_u8());
    }
    return pop();
  }

 private:
  void push(u64 value) { stack_.push_back(callee_.processor.wrap(value)); }

  u64& below_top(u64 depth) {
    if (depth >= stack_.size()) in_.fail_here("its stack is empty");
    return stack_[stack_.size() - 1 - depth];
  }

  u64 pop() {
    const u64 value = below_top(0);
    stack_.pop_back();
    return value;
  }

  u64 register_value(u64 dwarf_number) const {
    const u8 number = callee_.processor.from_dwarf(dwarf_number);
    const std::optional<u64> value = callee_.registers.find(number);
    if (!value) callee_.processor.fail_unknown_register(number);
    return *value;
  }

  void push_register_plus_offset(u64 number) { push(register_value(number) + static_cast<u64>(in_.read_sleb())); }

  void jump_if(bool condition) {
    const i64 distance = in_.read_i16();
    if (condition) in_.seek(in_.offset() + static_cast<u64>(distance));
  }

  void dereference(unsigned size) {
    if (size == 0 || size > 8) in_.fail_here("it reads a value of an impossible size");
    push(callee_.memory.read(callee_.processor.without_tag(pop()), size));
  }

  void execute(u8 code) {
    if (const auto value = read_dwarf_constant(code, in_)) return push(*value);
    if (code >= dwarf_op::reg0 && code < dwarf_op::breg0) return push(register_value(code - dwarf_op::reg0));
    if (code >= dwarf_op::breg0 && code < dwarf_op::regx) return push_register_plus_offset(code - dwarf_op::breg0);
    switch (code) {
      case dwarf_op::addr: return push(in_.read_sized(callee_.processor.word_size) + slide_);
      case dwarf_op::deref: return dereference(callee_.processor.word_size);
      case dwarf_op::deref_size: return dereference(in_.read_u8());
      case dwarf_op::regx: return push(register_value(in_.read_uleb()));
      case dwarf_op::bregx: return push_register_plus_offset(in_.read_uleb());
      case dwarf_op::dup: return push(below_top(0));
      case dwarf_op::over: return push(below_top(1));
      case dwarf_op::pick: return push(below_top(in_.read_u8()));
      case dwarf_op::drop: pop(); return;
      case dwarf_op::swap: return std::swap(below_top(0), below_top(1));
      case dwarf_op::rot: std::swap(below_top(0), below_top(1)); return std::swap(below_top(1), below_top(2));
      case dwarf_op::abs: return push(callee_.processor.as_signed(below_top(0)) < 0 ? -pop() : pop());
      case dwarf_op::neg: return push(-pop());
      case dwarf_op::bit_not: return push(~pop());
      case dwarf_op::plus_uconst: return push(pop() + in_.read_uleb());
      case dwarf_op::skip: return jump_if(true);
      case dwarf_op::bra: return jump_if(pop() != 0);
      case dwarf_op::nop: return;
      default: break;
    }
    const u64 right = pop();
    const auto result = combine_dwarf_values(callee_.processor, code, pop(), right);
    if (!result) in_.fail_here("it divides by zero, or has an operation that unwind rules may not use");
    push(*result);
  }

  Reader in_;
  const Callee& callee_;
  u64 slide_;
  std::vector<u64> stack_;
};

}  // namespace

std::optional<u64> read_dwarf_constant(u8 code, Reader& in) {
  if (code >= dwarf_op::lit0 && code < dwarf_op::reg0) return code - dwarf_op::lit0;
  switch (code) {
    case dwarf_op::const1u: return in.read_u8();
    case dwarf_op::const1s: return static_cast<u64>(static_cast<std::int8_t>(in.read_u8()));
    case dwarf_op::const2u: return in.read_u16();
    case dwarf_op::const2s: return static_cast<u64>(in.read_i16());
    case dwarf_op::const4u: return in.read_u32();
    case dwarf_op::const4s: return static_cast<u64>(in.read_i32());
    case dwarf_op::const8u:
    case dwarf_op::const8s: return in.read_u64();
    case dwarf_op::constu: return in.read_uleb();
    case dwarf_op::consts: return static_cast<u64>(in.read_sleb());
    default: return std::nullopt;
  }
}

std::optional<u64> combine_dwarf_values(const Processor& processor, u8 code, u64 left, u64 right) {
  if ((code == dwarf_op::div || code == dwarf_op::mod) && right == 0) return std::nullopt;
  switch (code) {
    case dwarf_op::bit_and: return left & right;
    case dwarf_op::bit_or: return left | right;
    case dwarf_op::bit_xor: return left ^ right;
    case dwarf_op::plus: return left + right;
    case dwarf_op::minus: return left - right;
    case dwarf_op::mul: return left * right;
    case dwarf_op::mod: return left % right;
    case dwarf_op::div:
      return processor.as_signed(right) == -1
                 ? -left
                 : static_cast<u64>(processor.as_signed(left) / processor.as_signed(right));
    case dwarf_op::shl: return right < 64 ? left << right : 0;
    case dwarf_op::shr: return right < 64 ? left >> right : 0;
    case dwarf_op::shra: return static_cast<u64>(processor.as_signed(left) >> std::min<u64>(right, 63));
    case dwarf_op::eq: return left == right;
    case dwarf_op::ne: return left != right;
    case dwarf_op::ge: return processor.as_signed(left) >= processor.as_signed(right);
    case dwarf_op::gt: return processor.as_signed(left) > processor.as_signed(right);
    case dwarf_op::le: return processor.as_signed(left) <= processor.as_signed(right);
    case dwarf_op::lt: return processor.as_signed(left) < processor.as_signed(right);
    default: return std::nullopt;
  }
}

u64 evaluate_dwarf(Bytes expression, const Callee& callee, std::optional<u64> initial, u64 slide) {
  return DwarfEvaluator(expression, callee, slide).run(initial);
}

}  // namespace inspect::unwind

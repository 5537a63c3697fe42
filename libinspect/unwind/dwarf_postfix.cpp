#include "unwind/dwarf_postfix.h"

#include <fmt/format.h>

#include "unwind/dwarf_expression.h"
#include "unwind/dwarf_operations.h"

namespace inspect::unwind {
namespace {

class PostfixTranslator {
 public:
  PostfixTranslator(const Processor& processor, Bytes expression, std::optional<u64> pc)
      : processor_(processor), in_(expression, processor.order, "an unwind rule's expression"), pc_(pc) {}

  std::optional<Postfix> run(bool has_cfa) {
    constexpr u64 longest_expression = 128;
    if (in_.remaining() > longest_expression) return std::nullopt;
    if (has_cfa) stack_.push_back({".cfa", Location::cfa});
    while (!in_.at_end()) {
      if (!translate(in_.read_u8())) return std::nullopt;
    }
    if (stack_.empty()) return std::nullopt;
    const Term& top = stack_.back();
    return Postfix{text_of(top),
                   top.base != no_register ? std::optional(Location::value(top.base, top.offset)) : std::nullopt};
  }

 private:
  /// Some text plus an offset. With no text it is a number.
  struct Term {
    std::string text;
    /// Set if the text is a register's name.
    u8 base = no_register;
    u64 offset = 0;
  };

  std::string text_of(const Term& term) const {
    if (term.text.empty()) return std::to_string(processor_.as_signed(term.offset));
    return term.offset == 0 ? term.text : fmt::format("{} {} +", term.text, processor_.as_signed(term.offset));
  }

  bool push_register(u64 dwarf_number) {
    const u8 number = processor_.from_dwarf(dwarf_number);
    const auto offset = static_cast<u64>(in_.read_sleb());
    if (number == processor_.program_counter && pc_) {
      stack_.push_back({.offset = *pc_ + offset});
      return true;
    }
    if (number >= processor_.dwarf_registers || processor_.register_names[number].empty()) return false;
    stack_.push_back(
        {fmt::format("{}{}", processor_.breakpad_prefix, processor_.register_names[number]), number, offset});
    return true;
  }

  bool translate(u8 code) {
    if (const auto value = read_dwarf_constant(code, in_)) {
      stack_.push_back({.offset = *value});
      return true;
    }
    if (code >= dwarf_op::breg0 && code < dwarf_op::regx) return push_register(code - dwarf_op::breg0);
    if (code == dwarf_op::bregx) return push_register(in_.read_uleb());
    if (stack_.empty()) return false;
    switch (code) {
      case dwarf_op::drop: stack_.pop_back(); return true;
      case dwarf_op::deref: stack_.back() = {text_of(stack_.back()) + " ^"}; return true;
      case dwarf_op::plus_uconst: stack_.back().offset += in_.read_uleb(); return true;
      default: break;
    }
    const Term right = std::move(stack_.back());
    stack_.pop_back();
    return !stack_.empty() && combine(code, stack_.back(), right);
  }

  bool combine(u8 code, Term& left, const Term& right) const {
    const bool is_number = right.text.empty();
    if (is_number && (left.text.empty() || code == dwarf_op::plus || code == dwarf_op::minus)) {
      const auto value = combine_dwarf_values(processor_, code, left.offset, right.offset);
      left.offset = value.value_or(0);
      return value.has_value();
    }
    const u64 alignment = processor_.wrap(-right.offset);
    if (code == dwarf_op::bit_and && is_number && std::has_single_bit(alignment)) {
      left = {fmt::format("{} {} @", text_of(left), alignment)};
      return true;
    }
    const char operation = code == dwarf_op::plus ? '+' : code == dwarf_op::minus ? '-' : '*';
    left = {fmt::format("{} {} {}", text_of(left), text_of(right), operation)};
    return operation != '*' || code == dwarf_op::mul;
  }

  const Processor& processor_;
  Reader in_;
  std::optional<u64> pc_;
  std::vector<Term> stack_;
};

}  // namespace

std::optional<Postfix> dwarf_as_postfix(const Processor& processor, Bytes expression, bool has_cfa,
                                        std::optional<u64> pc) {
  return PostfixTranslator(processor, expression, pc).run(has_cfa);
}

}  // namespace inspect::unwind

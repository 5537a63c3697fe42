#include "unwind/postfix.h"

#include "debuginfo/breakpad/fields.h"
#include "support/error.h"
#include "support/text.h"
#include "unwind/limits.h"

namespace inspect::unwind {

void PostfixEvaluator::assign(std::string_view name, std::optional<u64> value) {
  if (const auto number = callee_.processor.register_called(name)) {
    registers_.set(*number, value);
  } else {
    variables_[name] = value;
  }
}

PostfixEvaluator::Operand PostfixEvaluator::pop() {
  if (stack_.empty()) fail("an unwind rule lacks an operand");
  const Operand top = stack_.back();
  stack_.pop_back();
  return top;
}

PostfixEvaluator::Operand PostfixEvaluator::read_operand(std::string_view word) const {
  const bool is_negative = word.starts_with('-');
  if (const auto number = parse_decimal(word.substr(is_negative ? 1 : 0)))
    return {callee_.processor.wrap(is_negative ? -*number : *number)};
  if (const auto number = callee_.processor.register_called(word)) return {registers_.find(*number), word};
  const auto variable = variables_.find(word);
  return {variable == variables_.end() ? std::nullopt : variable->second, word};
}

std::optional<u64> PostfixEvaluator::dereference(std::optional<u64> address) {
  if (!address) return std::nullopt;
  const auto value = callee_.memory.find_word(*address);
  if (!value && !missing_) missing_ = address;
  return value;
}

std::optional<u64> PostfixEvaluator::combine(char operation, std::optional<u64> left, std::optional<u64> right) const {
  if (!left || !right) return std::nullopt;
  if (*right == 0 && (operation == '/' || operation == '%')) fail("an unwind rule divides by zero");
  switch (operation) {
    case '+': return callee_.processor.wrap(*left + *right);
    case '-': return callee_.processor.wrap(*left - *right);
    case '*': return callee_.processor.wrap(*left * *right);
    case '/': return *left / *right;
    case '%': return *left % *right;
    default: return *left & -*right;  // `@` rounds down to a power of two.
  }
}

std::optional<u64> PostfixEvaluator::run(std::string_view text) {
  stack_.clear();
  breakpad::Fields words(text);
  for (unsigned steps = 0; !words.at_end(); ++steps) {
    if (steps == limits::expression_steps) fail(ReasonCode::over_limit, "an unwind rule has over {} words", steps);
    std::string_view word = words.word();
    // Some versions of MSVC leave out the space after an assignment.
    if (word.starts_with('=')) {
      const Operand value = pop();
      assign(pop().name, value.value);
      word.remove_prefix(1);
    }
    if (word == "^") {
      stack_.push_back({dereference(pop().value)});
    } else if (word.size() == 1 && std::string_view("+-*/%@").find(word[0]) != std::string_view::npos) {
      const Operand right = pop();
      stack_.push_back({combine(word[0], pop().value, right.value)});
    } else if (!word.empty()) {
      stack_.push_back(read_operand(word));
    }
  }
  return stack_.size() == 1 ? stack_[0].value : std::nullopt;
}

u64 PostfixEvaluator::require(std::optional<u64> value) const {
  if (value) return *value;
  if (missing_) return callee_.memory.read_word(*missing_);
  fail(ReasonCode::no_unwind_info, "its unwind rules need a register whose value is not known");
}

}  // namespace inspect::unwind

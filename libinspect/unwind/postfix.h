// The postfix language of a PDB's frame data, which Breakpad's STACK records use too: `$eip $T0 4 + ^ =`.
#pragma once

#include <map>

#include "unwind/step.h"

namespace inspect::unwind {

/// A value is unknown if it depends on a register or on memory that is. That matters only if the value is needed.
class PostfixEvaluator {
 public:
  explicit PostfixEvaluator(const Callee& callee) : callee_(callee), registers_(callee.registers) {}

  /// The callee's, with what has been assigned to them.
  const Registers& registers() const { return registers_; }

  /// `name` must outlive the evaluator, as must the text that is run.
  void assign(std::string_view name, std::optional<u64> value);

  /// Carries out the assignments in `text`, and gives the value that is left over, if any.
  std::optional<u64> run(std::string_view text);

  /// Throws, with the cause, if the value is unknown.
  u64 require(std::optional<u64> value) const;

 private:
  struct Operand {
    std::optional<u64> value;
    /// Set if it can be assigned to.
    std::string_view name;
  };

  Operand pop();
  Operand read_operand(std::string_view word) const;
  std::optional<u64> dereference(std::optional<u64> address);
  std::optional<u64> combine(char operation, std::optional<u64> left, std::optional<u64> right) const;

  const Callee& callee_;
  Registers registers_;
  std::map<std::string_view, std::optional<u64>> variables_;
  std::vector<Operand> stack_;
  /// The first address that the dump lacked.
  std::optional<u64> missing_;
};

}  // namespace inspect::unwind

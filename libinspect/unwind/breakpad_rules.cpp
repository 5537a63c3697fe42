#include "debuginfo/breakpad/fields.h"
#include "debuginfo/breakpad/file.h"
#include "unwind/postfix.h"
#include "unwind/sources.h"
#include "unwind/x86_frame_data.h"

namespace inspect::unwind {
namespace {

class BreakpadRuleSource final : public Source {
 public:
  BreakpadRuleSource(const breakpad::File& file, u64 base) : file_(file), base_(base) {}

  std::optional<Step> step(const Callee& callee) override {
    const u64 offset = callee.lookup_address() - base_;
    const std::string_view record = callee.machine.cpu == Cpu::x86 ? file_.windows_frame(offset) : "";
    if (!record.empty()) return step_by_frame_data(read_windows_frame(record, offset), callee);
    const Rules rules = rules_at(offset);
    if (!rules.contains(".cfa") || !rules.contains(".ra")) return std::nullopt;
    if (rules.at(".ra") == ".undef") return Step{.kind = Step::Kind::end};

    PostfixEvaluator evaluator(callee);
    const u64 cfa = evaluator.require(evaluator.run(rules.at(".cfa")));
    evaluator.assign(".cfa", cfa);
    const u64 return_address = evaluator.require(evaluator.run(rules.at(".ra")));
    Step step{callee.registers};
    step.caller.set(callee.machine.stack_pointer, cfa);
    for (const auto& [name, expression] : rules) {
      if (const auto number = callee.machine.register_called(name)) step.caller.set(*number, evaluator.run(expression));
    }
    step.caller.set(callee.machine.program_counter, return_address);
    return step;
  }

 private:
  /// The expression for each register, for `.cfa` and for `.ra`.
  using Rules = std::map<std::string_view, std::string_view>;

  static X86FrameProgress read_windows_frame(std::string_view record, u64 offset) {
    breakpad::Fields fields(record);
    fields.hex();  // its type
    X86FrameProgress data{.progress = offset - breakpad::read_range(fields).begin};
    fields.hex();  // the sizes of the prologue
    fields.hex();  // and of the epilogue
    for (u32* size : {&data.parameter_size, &data.saved_register_size, &data.local_size})
      *size = static_cast<u32>(fields.hex());
    fields.hex();  // the greatest depth of the stack
    if (fields.hex() != 0) {
      data.program = fields.rest();
    } else {
      data.overwrites_ebp = fields.hex() != 0;
    }
    if (!fields.is_sound()) fail("a STACK WIN record is damaged: {}", record.substr(0, 80));
    return data;
  }

  /// Each record is a list of `NAME: EXPRESSION`.
  Rules rules_at(u64 offset) const {
    Rules rules;
    for (std::string_view text : file_.call_frame_rules(offset)) {
      for (size_t colon = text.rfind(':'); colon != std::string_view::npos; colon = text.rfind(':')) {
        const size_t name = text.rfind(' ', colon) + 1;
        rules[text.substr(name, colon - name)] = breakpad::Fields(text.substr(colon + 1)).rest();
        text = text.substr(0, name);
      }
    }
    return rules;
  }

  const breakpad::File& file_;
  u64 base_;
};

}  // namespace

SourcePtr open_breakpad_rules(const breakpad::File& file, u64 base) {
  return std::make_unique<BreakpadRuleSource>(file, base);
}

}  // namespace inspect::unwind

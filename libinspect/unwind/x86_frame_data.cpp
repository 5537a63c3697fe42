#include "unwind/x86_frame_data.h"

#include "unwind/postfix.h"

namespace inspect::unwind {
namespace {

/// Supposes that `arguments` bytes lie below the frame, and that the return address is at `return_slot`.
Step run_frame_data(const X86FrameData& data, const Callee& callee, u32 arguments, u64 return_slot) {
  PostfixEvaluator evaluator(callee);
  evaluator.assign(".cbCalleeParams", arguments);
  evaluator.assign(".cbSavedRegs", data.saved_register_size);
  evaluator.assign(".cbLocals", data.local_size);
  evaluator.assign(".cbParams", data.parameter_size);
  evaluator.assign(".raSearch", return_slot);
  evaluator.assign(".raSearchStart", return_slot);
  evaluator.assign("$eip", std::nullopt);
  if (data.program.empty() && data.overwrites_ebp) {
    evaluator.run("$ebp $esp .cbCalleeParams + .cbSavedRegs + 8 - ^ =");
  }
  evaluator.run(data.program.empty() ? plain_x86_return : data.program);
  evaluator.require(evaluator.registers().find(x86::eip));
  return {.caller = evaluator.registers(), .parameter_size = data.parameter_size};
}

}  // namespace

std::optional<Step> step_by_frame_data(const X86FrameData& data, const Callee& callee, u64 base) {
  if (data.program.empty() && callee.lookup_address() - base == data.code.begin)
    return step_by_frame_data({.parameter_size = data.parameter_size, .program = plain_x86_return}, callee, base);
  const bool counts_from_esp = data.program.empty() || data.program.find(".raSearch") != std::string_view::npos;
  // No size tells how far a frame was moved to align it, and such a frame always has ebp.
  const bool is_realigned = data.program.find('@') != std::string_view::npos;
  if (is_realigned) return run_frame_data(data, callee, callee.argument_size, callee.registers.get(x86::ebp) + 4);
  if (!counts_from_esp) return run_frame_data(data, callee, callee.argument_size, 0);

  const u64 frame_size = u64{data.local_size} + data.saved_register_size;
  // A compiler either pushes a call's arguments, or counts the room for them among the locals.
  for (const u32 arguments : {callee.argument_size, 0U}) {
    const Step step =
        run_frame_data(data, callee, arguments, callee.processor.wrap(callee.sp() + arguments + frame_size));
    const u64 return_address = step.caller.get(x86::eip);
    const bool ends_chain = return_address == 0 && step.caller.find(x86::ebp) == 0;
    if (ends_chain || callee.may_be_return_address(return_address)) return step;
  }
  return std::nullopt;
}

}  // namespace inspect::unwind

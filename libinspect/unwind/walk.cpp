#include "unwind/walk.h"

#include <algorithm>

#include "support/error.h"
#include "unwind/fallbacks.h"
#include "unwind/fibers.h"
#include "unwind/return_addresses.h"

namespace inspect::unwind {
namespace {

Step step_through_signal(const SignalFrame& frame, const Callee& callee) {
  constexpr size_t most_saved = 512;
  const u64 start = callee.sp() + frame.offset;
  std::vector<u8> saved;
  for (Bytes more; saved.size() < most_saved && !(more = callee.memory.bytes_from(start + saved.size())).empty();)
    saved.insert(saved.end(), more.begin(), more.begin() + static_cast<i64>(std::min(more.size(), most_saved)));
  Step step{callee.registers, Transfer::signal};
  if (!ignoring_damage([&] { step.caller.update(frame.read(Reader(saved, callee.memory.order(), ""))); }))
    fail(ReasonCode::memory_missing, "the dump does not hold the memory at {:#x}", start + saved.size());
  return step;
}

class Walker {
 public:
  Walker(Target& target, const WalkOptions& options)
      : target_(target), processor_(target.processor()), options_(options) {}

  Walk run(const Registers& context) {
    try {
      context.get(processor_.stack_pointer);
      add_frame({{context, Transfer::interruption}, FoundBy::context});
      while (const auto found = find_caller()) add_frame(*found);
    } catch (const Error& error) {
      walk_.stopped = error.reason();
    }
    return std::move(walk_);
  }

 private:
  struct Found {
    Step step;
    FoundBy method = FoundBy::unwind_info;
    /// Why frames may be missing before it.
    Reason gap;
  };

  u64 pc_of(const Step& step) const { return step.caller.get(processor_.program_counter); }

  std::optional<Transfer> special_return(u64 address) const {
    return processor_.special_return != nullptr ? processor_.special_return(address, registers_) : std::nullopt;
  }

  Verdict judge(u64 address) {
    return special_return(address) ? Verdict::return_address : judge_return_address(target_, address);
  }

  /// Nothing at the stack's end. Throws if the stack goes on and the caller cannot be found.
  std::optional<Found> find_caller() {
    const Callee callee{
        processor_,
        target_.memory(),
        registers_,
        walk_.frames.back().is_interrupted,
        argument_size_,
        [this](u64 address) { return judge(without_signature(target_, registers_, address)) != Verdict::other; }};
    if (is_new_thread(callee)) return std::nullopt;
    returns_to_zero_ = false;
    Reason failure;
    u64 lowest_record = depths_.back();
    std::optional<Found> found;
    try {
      const auto step = step_by_rules(callee);
      if (step && step->transfer == Transfer::end) return std::nullopt;
      if (step && step->transfer != Transfer::stack_switch) found = {*step};
      if (step) lowest_record = 0;
    } catch (const Error& error) {
      failure = error.reason();
    }
    if (!found) found = find_caller_without_rules(callee, failure, lowest_record);
    return found && special_return(pc_of(found->step)) == Transfer::end ? std::nullopt : found;
  }

  /// `failure` is that of the callee's rules, if it has any.
  std::optional<Found> find_caller_without_rules(const Callee& callee, Reason failure, u64 lowest_record) {
    // glibc's clone has no rules just after the system call, where the parent still has a caller. The child has none,
    // though it has its parent's frame pointer.
    const std::optional<Step> from_entry = step_from_entry(target_, callee);
    if (!from_entry && is_outermost(callee)) return std::nullopt;

    // Where sound rules led nowhere, the frame pointer would only skip over the damage and hide it.
    const bool has_rules = failure.code == ReasonCode::bad_stack || failure.code == ReasonCode::memory_missing;
    std::optional<Step> unchecked;
    const auto is_confirmed = [&](const std::optional<Step>& step) {
      const Verdict verdict = step && !unchecked ? judge(pc_of(*step)) : Verdict::other;
      if (verdict != Verdict::unchecked) return verdict == Verdict::return_address;
      if (is_inside_listed_function(target_, pc_of(*step))) return true;
      unchecked = step;
      return false;
    };
    if (!has_rules) {
      if (const auto step = step_by_prologue(target_, callee); is_confirmed(step))
        return Found{*step, FoundBy::frame_pointer};
      if (is_confirmed(from_entry)) return Found{*from_entry, FoundBy::frame_pointer};
      const auto step = step_by_frame_pointer(target_, callee, lowest_record);
      // Every function keeps a back chain, so its end is the stack's.
      const bool is_back_chain = processor_.frame_pointer == processor_.stack_pointer;
      if (step && is_back_chain && pc_of(*step) == 0 && starts_fiber(target_, callee, *step, depths_.back()))
        return std::nullopt;
      if (is_confirmed(step)) return Found{*step, FoundBy::frame_pointer, find_gap(callee, *step, failure)};
    }
    if (options_.scan) {
      if (const auto step = unchecked ? unchecked : step_by_scanning(target_, callee, depths_.back()))
        return Found{*step, FoundBy::scan};
    }
    if (!failure) failure = target_.why_no_unwind_info(callee.lookup_address());
    if (unchecked) {
      failure.text += fmt::format("; the frame pointer leads to {:#x}, and checking that takes {}", pc_of(*unchecked),
                                  target_.file_with_code(pc_of(*unchecked)));
    }
    throw Error(failure);
  }

  /// The frame pointer passes over every function that keeps none. A direct call of the callee shows that it passed
  /// over nothing, and a direct call of another function is a sign that it did.
  Reason find_gap(const Callee& callee, const Step& step, const Reason& failure) {
    if (calls_function_at(target_, pc_of(step), callee.lookup_address())) return {};
    if (failure) return make_reason(failure.code, "frames may be missing: {}", failure.text);
    const std::optional<Call> call = call_before(target_, pc_of(step));
    if (!call || !call->target) return find_passed_caller(callee);
    const Target::Function called = target_.function_at(*call->target);
    const bool is_known = target_.function_at(callee.lookup_address()).start.has_value() ||
                          !target_.is_in_one_image(*call->target, callee.lookup_address());
    if (!is_known || !called.start || *call->target - *called.start > processor_.local_entry ||
        called.name.ends_with("@plt")) {
      return find_passed_caller(callee);
    }
    return make_reason(ReasonCode::no_unwind_info,
                       "frames may be missing: {:#x} has no unwind info, and the next frame called another function",
                       callee.pc());
  }

  /// A callee that keeps no frame record has its own return address below the record that the frame pointer led to.
  Reason find_passed_caller(const Callee& callee) {
    const std::optional<u64> start = target_.function_at(callee.lookup_address()).start;
    const bool keeps_record =
        start && processor_.sets_frame_pointer != nullptr && processor_.sets_frame_pointer(target_.code_from(*start));
    if (keeps_record) return {};
    const u64 record = callee.registers.get(processor_.frame_pointer);
    const u64 end = std::min(record, depths_.back() + limits::scanned_words * processor_.word_size);
    for (u64 slot = depths_.back(); slot < end; slot += processor_.word_size) {
      const u64 address = without_signature(target_, registers_, callee.memory.find_word(slot).value_or(0));
      // A function that saves its own context, as the writer of a dump does, has its own address on the stack.
      if (address == callee.pc() || judge_return_address(target_, address) != Verdict::return_address ||
          (start && target_.function_at(address - 1).start == start))
        continue;
      return make_reason(
          ReasonCode::no_unwind_info,
          "frames may be missing: {:#x} has no unwind info, and its frame pointer passes over the return address {:#x}",
          callee.pc(), address);
    }
    return {};
  }

  bool is_outermost(const Callee& callee) {
    const std::string_view code = as_text(target_.code_from(callee.pc()));
    const auto is_next = [&](std::string_view exit) { return code.starts_with(exit); };
    if (std::ranges::any_of(processor_.thread_exits, is_next)) return true;
    // A static program's symbols do not say which `clone` is libc's, but its other name does.
    const std::optional<u64> start = target_.function_at(callee.lookup_address()).start;
    return (start && target_.has_name(*start, "__clone")) ||
           target_.starts_thread(callee.lookup_address(), returns_to_zero_);
  }

  /// A thread that has just come out of `clone` still has its parent's link register and frame pointer. Only the result
  /// of 0 shows that it is the child.
  bool is_new_thread(const Callee& callee) {
    return callee.is_interrupted && callee.registers.find(processor_.system_call_result) == 0 &&
           std::ranges::any_of(processor_.system_calls,
                               [&](std::string_view call) {
                                 return as_text(target_.code_from(callee.pc() - call.size())).starts_with(call);
                               }) &&
           target_.starts_thread(callee.pc(), /*returns_to_zero=*/false);
  }

  /// Throws if the rules lead to no code.
  std::optional<Step> step_by_rules(const Callee& callee) {
    const u64 pc = registers_.get(processor_.program_counter);
    std::optional<Step> step;
    if (special_return(pc) == Transfer::signal) {
      walk_.frames.back().address = pc;
      walk_.frames.back().is_signal_frame = true;
      return Step{processor_.return_from_exception(registers_, callee.memory), Transfer::signal};
    }
    if (const SignalFrame* frame = signal_frame_at(target_, pc)) {
      walk_.frames.back().is_signal_frame = true;
      return step_through_signal(*frame, callee);
    }
    if (callee.is_interrupted && processor_.rule_at_exit != nullptr) {
      const auto rule =
          processor_.rule_at_exit(code_before(target_, callee.pc()), target_.code_from(callee.pc()), registers_);
      if (rule) step = step_by_rule(*rule, callee);
    }
    if (!step) step = target_.step_by_unwind_info(callee);
    if (!step) step = step_from_omitted_leaf(target_, callee);
    if (!step) return step;
    if (step->transfer == Transfer::signal) walk_.frames.back().is_signal_frame = true;
    if (switches_stack(step->transfer)) settle_stack_switch(callee, *step);
    if (step->transfer == Transfer::call) check_return_address(callee, *step);
    return step;
  }

  /// Where the callee may or may not have changed stacks yet, a step holds only if it leads to a call of the callee.
  void settle_stack_switch(const Callee& callee, Step& step) {
    const auto address = step.caller.find(processor_.program_counter);
    if (step.transfer == Transfer::stack_switch) {
      if (address && calls_function_at(target_, *address, callee.lookup_address())) step.transfer = Transfer::call;
      return;
    }
    // A goroutine that did not ask for more stack is one that the scheduler has gone on to.
    const std::optional<Call> call = address ? call_before(target_, *address) : std::nullopt;
    const bool has_asked =
        call && call->target && target_.function_at(*call->target).name.starts_with("runtime.morestack");
    step.transfer = has_asked ? Transfer::call : Transfer::end;
  }

  void check_return_address(const Callee& callee, Step& step) {
    const u64 pointer = without_signature(target_, registers_, pc_of(step));
    const u64 address = processor_.instruction_address(pointer);
    step.caller.set(processor_.program_counter, pointer);
    returns_to_zero_ = address == 0 && !callee.is_interrupted;
    if (address == 0 &&
        ((returns_to_zero_ && is_outermost(callee)) || starts_fiber(target_, callee, step, depths_.back()))) {
      step.transfer = Transfer::end;
      return;
    }
    if (address == 0) {
      fail(ReasonCode::bad_stack,
           "the return address is 0x0 and more stack follows, so either it was overwritten or a fiber starts here");
    }
    const bool is_code = target_.place_of(address) != Target::Place::not_code;
    // Wine's dispatcher has no machine frame, so its rule gives the faulting instruction as a return address.
    if (target_.dispatches_exception(callee.lookup_address())) {
      step.transfer = Transfer::interruption;
      return;
    }
    if (judge(pointer) != Verdict::other) return;
    // makecontext() and Go write the first return address of a new stack by hand.
    if (!is_code || (target_.function_at(address).start != address && !target_.starts_thread(address, false))) {
      fail(ReasonCode::bad_stack, "the return address {:#x} {}, so the stack may have been overwritten", address,
           is_code ? "follows no call" : "is in no image's code");
    }
    step.transfer = Transfer::interruption;
  }

  void add_frame(const Found& found) {
    if (walk_.frames.size() >= options_.most_frames)
      fail(ReasonCode::over_limit, "the stack has over {} frames", options_.most_frames);
    const Step& step = found.step;
    Registers registers = step.caller;
    for (const u8 number : {processor_.stack_pointer, processor_.frame_pointer}) {
      if (const auto pointer = registers.find(number)) registers.set(number, processor_.without_tag(*pointer));
    }
    const bool is_first = walk_.frames.empty();
    const auto sp = registers.find(processor_.stack_pointer);
    const WalkedFrame frame{.address = processor_.instruction_address(pc_of(step)),
                            .found_by = found.method,
                            .is_interrupted = step.transfer != Transfer::call,
                            .is_guess = found.method == FoundBy::scan || (!is_first && walk_.frames.back().is_guess),
                            .follows_gap = static_cast<bool>(found.gap),
                            .stack_pointer = sp.value_or(0)};
    const u64 depth = sp ? *sp : step.return_slot ? *step.return_slot + processor_.word_size : depths_.back();
    if (!is_first && depth <= depths_.back()) check_for_loop(frame.address, depth);
    if (step.transfer == Transfer::signal && !walk_.interrupted) walk_.interrupted = step.caller;
    if (!walk_.gap) walk_.gap = found.gap;
    walk_.frames.push_back(frame);
    depths_.push_back(depth);
    registers_ = registers;
    argument_size_ = step.parameter_size;
  }

  /// Every loop has a step that does not lead up the stack. A sound stack has few, so each can afford a search.
  void check_for_loop(u64 address, u64 depth) {
    for (size_t index = 0; index < depths_.size(); ++index) {
      if (depths_[index] == depth && walk_.frames[index].address == address)
        fail(ReasonCode::bad_stack, "the stack loops back to frame #{}", index);
    }
    if (++switches_ > limits::stack_switches)
      fail(ReasonCode::bad_stack, "the stack has turned back over {} times", limits::stack_switches);
  }

  Target& target_;
  const Processor& processor_;
  const WalkOptions& options_;
  Walk walk_;
  /// For each frame: its stack pointer, or the least that it can be.
  std::vector<u64> depths_;
  /// Those of the last frame.
  Registers registers_;
  u32 argument_size_ = 0;
  bool returns_to_zero_ = false;
  unsigned switches_ = 0;
};

}  // namespace

Walk walk_stack(Target& target, const Registers& context, const WalkOptions& options) {
  return Walker(target, options).run(context);
}

}  // namespace inspect::unwind

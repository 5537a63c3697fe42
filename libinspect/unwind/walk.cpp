#include "unwind/walk.h"

#include "support/error.h"
#include "unwind/fallbacks.h"
#include "unwind/return_addresses.h"
#include "unwind/signal_frames.h"

namespace inspect::unwind {
namespace {

class Walker {
 public:
  Walker(Target& target, const Registers& context, const WalkOptions& options)
      : target_(target), machine_(target.machine()), options_(options), registers_(context) {}

  Walk run() {
    try {
      walk_.frames.push_back({.address = registers_.get(machine_.program_counter), .is_interrupted = true});
      depths_.push_back(registers_.get(machine_.stack_pointer));
      walk_.frames[0].stack_pointer = depths_[0];
      while (const auto found = find_caller()) add_caller(*found);
    } catch (const Error& error) {
      walk_.stopped = error.reason();
    }
    return std::move(walk_);
  }

 private:
  struct Found {
    Step step;
    FoundBy method = FoundBy::unwind_info;
  };

  u64 pc_of(const Step& step) const { return step.caller.get(machine_.program_counter); }

  /// Nothing at the stack's end. Throws if the stack goes on and the caller cannot be found.
  std::optional<Found> find_caller() {
    const Callee callee{machine_,
                        target_.memory(),
                        registers_,
                        walk_.frames.back().is_interrupted,
                        argument_size_,
                        [this](u64 address) {
                          return judge_return_address(target_, without_signature(target_, address)) != Verdict::other;
                        }};
    if (is_new_arm64_thread(callee)) return std::nullopt;
    returns_to_zero_ = false;
    Reason failure;
    u64 lowest_record = depths_.back();
    try {
      const auto step = step_by_rules(callee);
      if (step && step->kind == Step::Kind::end) return std::nullopt;
      if (step && step->kind != Step::Kind::stack_switch) return Found{*step};
      if (step) lowest_record = 0;
    } catch (const Error& error) {
      failure = error.reason();
    }
    // glibc's and Go's clone have no rules just after the system call, where the parent still has a caller. The child
    // has none, though it has its parent's frame pointer.
    const std::optional<Step> from_entry = step_from_entry(target_, callee);
    if (!from_entry && target_.starts_thread(callee.lookup_address(), returns_to_zero_)) return std::nullopt;

    // Where sound rules led nowhere, the frame pointer would only skip over the damage and hide it.
    const bool has_rules = failure.code == ReasonCode::bad_stack || failure.code == ReasonCode::memory_missing;
    std::optional<Step> unchecked;
    for (const auto& step : {from_entry, step_by_frame_pointer(target_, callee, lowest_record)}) {
      const Verdict verdict = step && !has_rules ? judge_return_address(target_, pc_of(*step)) : Verdict::other;
      if (verdict == Verdict::return_address) return Found{*step, FoundBy::frame_pointer};
      if (verdict == Verdict::other) continue;
      unchecked = step;
      break;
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

  /// A thread that has just come out of `clone` still has its parent's link register. Only the result of 0 shows that
  /// it is the child.
  bool is_new_arm64_thread(const Callee& callee) {
    constexpr std::string_view svc_0("\x01\x00\x00\xd4", 4);
    return machine_.cpu == Cpu::arm64 && callee.is_interrupted && callee.registers.find(arm64::x0) == 0 &&
           as_text(target_.code_from(callee.pc() - svc_0.size())).starts_with(svc_0) &&
           target_.starts_thread(callee.pc(), /*returns_to_zero=*/false);
  }

  /// A PDB's frame data goes on describing a frame that the epilogue has taken down, and would skip the caller. That is
  /// so at a `ret`, and at the jump of a tail call after `pop ebp`.
  bool has_left_x86_frame(const Callee& callee) {
    if (machine_.cpu != Cpu::x86 || !callee.is_interrupted) return false;
    const std::string_view code = as_text(target_.code_from(callee.pc() - 1));
    return code.size() >= 2 && (code[1] == '\xc3' || code[1] == '\xc2' || code.starts_with("\x5d\xe9"));
  }

  /// Throws if the rules lead to no code.
  std::optional<Step> step_by_rules(const Callee& callee) {
    if (target_.is_signal_return(callee.pc())) {
      walk_.frames.back().is_signal_frame = true;
      return step_through_signal(callee);
    }
    auto step =
        has_left_x86_frame(callee) ? step_by_returning(callee, callee.registers) : target_.step_by_unwind_info(callee);
    if (step && step->kind == Step::Kind::signal) walk_.frames.back().is_signal_frame = true;
    if (!step || step->kind != Step::Kind::call) return step;
    const u64 address = without_signature(target_, pc_of(*step));
    step->caller.set(machine_.program_counter, address);
    returns_to_zero_ = address == 0 && !callee.is_interrupted;
    if (judge_return_address(target_, address) != Verdict::other) return step;
    const bool is_code = target_.place_of(address) != Target::Place::not_code;
    // makecontext() and Go write the first return address of a new stack by hand.
    if (!is_code || (target_.function_start(address) != address && !target_.starts_thread(address, false))) {
      fail(ReasonCode::bad_stack, "the return address {:#x} {}, so the stack may have been overwritten", address,
           is_code ? "follows no call" : "is in no image's code");
    }
    step->kind = Step::Kind::interruption;
    return step;
  }

  void add_caller(const Found& found) {
    if (walk_.frames.size() >= options_.most_frames)
      fail(ReasonCode::over_limit, "the stack has over {} frames", options_.most_frames);
    const Step& step = found.step;
    const bool is_interrupted = step.kind != Step::Kind::call;
    const WalkedFrame frame{.address = pc_of(step),
                            .found_by = found.method,
                            .is_interrupted = is_interrupted,
                            .is_guess = found.method == FoundBy::scan || walk_.frames.back().is_guess,
                            .stack_pointer = step.caller.find(machine_.stack_pointer).value_or(0)};
    if (step.kind == Step::Kind::signal && !walk_.interrupted) walk_.interrupted = step.caller;
    const u64 depth = step.caller.find(machine_.stack_pointer)
                          .value_or(step.return_slot ? *step.return_slot + machine_.word_size : depths_.back());
    if (depth <= depths_.back()) check_for_loop(frame.address, depth);
    walk_.frames.push_back(frame);
    depths_.push_back(depth);
    registers_ = step.caller;
    argument_size_ = step.parameter_size;
    // A call overwrites the link register.
    if (machine_.cpu == Cpu::arm64 && !is_interrupted) registers_.set(arm64::lr, std::nullopt);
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
  const Machine& machine_;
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

std::string_view name_of(FoundBy method) {
  switch (method) {
    case FoundBy::context: return "context";
    case FoundBy::unwind_info: return "unwind-info";
    case FoundBy::frame_pointer: return "frame-pointer";
    case FoundBy::scan: return "scan";
  }
  return {};
}

Walk walk_stack(Target& target, const Registers& context, const WalkOptions& options) {
  return Walker(target, context, options).run();
}

}  // namespace inspect::unwind

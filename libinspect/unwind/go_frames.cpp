// Go's own table gives each frame's size, survives stripping, and marks the functions that start or change a stack,
// which its `.debug_frame` describes as if they were ordinary.

#include "debuginfo/pclntab/module_data.h"
#include "support/error.h"
#include "support/name_set.h"
#include "unwind/limits.h"
#include "unwind/sources.h"

namespace inspect::unwind {
namespace {

Transfer transfer_to_go_function(const pclntab::StackFrame& frame) {
  // The runtime's own traces stop at its signal handler, but the kernel's frame lies behind that.
  if (frame.function == "runtime.sigtramp") return Transfer::call;
  // `mcall` leaves a goroutine for good, and starts the scheduler's stack afresh.
  if (frame.is_top_frame || frame.function == "runtime.mcall") return Transfer::end;
  if (frame.function == "runtime.morestack") return Transfer::go_more_stack;
  if (is_among(frame.function, {"runtime.systemstack", "runtime.asmcgocall"})) return Transfer::go_system_stack;
  if (frame.writes_stack_pointer) return Transfer::stack_switch;
  // A signal handler fakes a call to these from the instruction that it interrupted.
  const bool is_faked = is_among(frame.function, {"runtime.sigpanic", "runtime.asyncPreempt"});
  return is_faked ? Transfer::interruption : Transfer::call;
}

class GoFrameSource final : public Source {
 public:
  GoFrameSource(const Processor& processor, pclntab::ModuleData module, u64 image_base)
      : processor_(processor), module_(std::move(module)), image_base_(image_base) {}

  std::optional<Rule> rule_at(u64 offset, bool /*is_interrupted*/) const override {
    for (const pclntab::TextRun& run : module_.text) {
      if (!run.addresses.contains(image_base_ + offset)) continue;
      const auto frame = module_.table.stack_frame_at(offset - shift_of(run));
      return frame ? std::optional<Rule>(rule_for(*frame)) : std::nullopt;
    }
    return std::nullopt;
  }

  void list(RuleSink& sink) const override {
    const pclntab::Table& table = module_.table;
    std::vector<std::pair<u64, pclntab::StackFrame>> rows;
    for (u64 index = 0; index < table.function_count(); ++index) {
      const u64 start = table.start_of(index);
      const auto run = std::ranges::find_if(module_.text, [&](const pclntab::TextRun& text) {
        return text.addresses.contains(image_base_ + start + shift_of(text));
      });
      if (run == module_.text.end()) continue;
      rows.clear();
      for (u64 offset = start; offset < table.start_of(index + 1); offset = rows.back().second.end) {
        const auto frame = table.stack_frame_at(offset);
        if (!frame) break;
        if (rows.size() == limits::go_frame_sizes)
          fail(ReasonCode::over_limit, "{} changes the size of its frame over {} times", frame->function, rows.size());
        rows.emplace_back(offset, *frame);
      }
      if (rows.empty()) continue;
      const u64 shift = shift_of(*run);
      sink.add_function({start + shift, rows.back().second.end + shift}, [&] {
        for (const auto& [offset, frame] : rows) sink.add_rule({offset + shift, frame.end + shift}, rule_for(frame));
      });
    }
  }

 private:
  /// From the table's code offsets to the image's.
  u64 shift_of(const pclntab::TextRun& run) const { return run.addresses.begin - run.offset - image_base_; }

  /// Go saves no register but the frame pointer. Its assembly for calls from C saves the rest, in no stated place.
  FrameRule rule_for(const pclntab::StackFrame& frame) const {
    const u8 sp = processor_.stack_pointer;
    FrameRule rule = processor_.rule_at_depth(frame.size);
    rule.transfer = transfer_to_go_function(frame);
    rule.is_partial = true;
    rule.keep(processor_.go.goroutine);
    // The link register is saved at the bottom of a frame.
    if (processor_.has_link_register() && frame.size != 0) rule.return_address = Location::saved(sp);
    if (processor_.go.saves_frame_pointer) {
      rule.set(processor_.frame_pointer, frame.size == 0 ? Location::value(processor_.frame_pointer)
                                                         : rule.return_address.word_at(-u64{processor_.word_size}));
    }
    if (rule.transfer == Transfer::interruption && processor_.has_link_register()) {
      rule.set(processor_.link_register, Location::saved(sp, frame.size));
      rule.cfa.offset += processor_.go.faked_call_size;
    }
    return rule;
  }

  const Processor& processor_;
  pclntab::ModuleData module_;
  u64 image_base_;
};

}  // namespace

SourcePtr open_go_frames(const Processor& processor, pclntab::ModuleData module, u64 image_base) {
  return std::make_unique<GoFrameSource>(processor, std::move(module), image_base);
}

}  // namespace inspect::unwind

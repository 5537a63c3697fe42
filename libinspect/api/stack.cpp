#include "inspect/stack.h"

#include <algorithm>

#include "dumps/stacks.h"
#include "images/session_state.h"

namespace inspect {

std::string_view name_of(DumpKind kind) { return kind == DumpKind::core ? "core" : "minidump"; }

std::string_view name_of(System system) {
  switch (system) {
    case System::linux_kernel: return "linux";
    case System::apple: return "apple";
    case System::windows: return "windows";
  }
  return {};
}

std::string_view name_of(FoundBy method) {
  switch (method) {
    case FoundBy::context: return "context";
    case FoundBy::unwind_info: return "unwind-info";
    case FoundBy::frame_pointer: return "frame-pointer";
    case FoundBy::scan: return "scan";
  }
  return {};
}

bool StackThread::is_complete() const {
  const auto is_sound = [](const StackFrame& frame) {
    return !frame.is_guess && frame.result->match != Match::doubtful &&
           (frame.is_signal || !frame.result->frames.empty());
  };
  return !frames.empty() && !stopped && !gap && std::ranges::all_of(frames, is_sound);
}

bool Stack::is_complete() const {
  if (threads.empty()) return false;
  return threads[0].is_crashed ? threads[0].is_complete() : std::ranges::all_of(threads, &StackThread::is_complete);
}

Stack Session::stack(const std::string& path) const { return stack(path, {}); }

Stack Session::stack(const std::string& path, const StackOptions& options) const {
  const PathOrigin origin = state_->options().reads_pipes ? PathOrigin::user : PathOrigin::recorded;
  return read_stack(open_dump(path, origin), state_, options);
}

}  // namespace inspect

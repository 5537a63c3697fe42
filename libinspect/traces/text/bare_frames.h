// The formats whose frames have a run-time address and no offset. They are held until the trace ends, because a memory
// map may follow it, and because working out a load address takes all of its frames.
#pragma once

#include "traces/text/signal_frames.h"
#include "traces/trace_format.h"

namespace inspect {

/// The views are pieces of the line.
struct BareFrame {
  enum class Kind {
    running,
    return_address,
    /// The writer has stepped back a byte from a return address.
    in_call,
  };

  u64 address = 0;
  Kind kind = Kind::return_address;
  std::string_view path;
  /// The function that the log names. defer() moves a usual placeholder out of it.
  std::string_view name;
  /// What the log has in place of a name, such as `??`.
  std::string_view placeholder;
  /// The writer says nothing when a trace passes through a signal handler.
  bool hides_signals = true;
  std::optional<u64> number;
  /// See BareAddress.
  std::span<const u64> program_bases;
};

class BareFormat : public TraceFormat {
 protected:
  /// Returns true, for read() to pass on.
  bool defer(const BareFrame& read, LogContext& log);

  /// The line after the last frame gives its source line, so it needs nothing more.
  void leave_last_frame(const LogContext& log);

 private:
  u64 last_line_ = 0;
  u64 last_address_ = 0;
  std::shared_ptr<bool> is_last_wanted_;
  SignalFrames signals_;
};

}  // namespace inspect

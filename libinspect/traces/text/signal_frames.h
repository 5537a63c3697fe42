// Below a signal handler lies the stub that it returns to, and below that the instruction that was interrupted.
// Neither follows a call, and most writers do not mark them.
#pragma once

#include "images/frame_description.h"
#include "support/path.h"
#include "traces/frame_text.h"

namespace inspect {

/// Sees the frames of a stack in order.
class SignalFrames {
 public:
  /// Corrects a frame that its format takes for a return address.
  void prepare(FrameDescription& frame) const {
    if (follows_stub_) frame.site = Site::running;
    frame.check = std::max(frame.check, may_follow_stub_ ? CodeCheck::may_be_interrupted : CodeCheck::strict);
  }

  /// `name` is the function that the log gives the frame, if any.
  void note(std::string_view path, std::string_view name, const Result& result) {
    // The kernel's own stub, as on arm64, is in no file.
    follows_stub_ = result.is_signal_return || name.ends_with("sigreturn") || name == "__restore_rt";
    const bool is_libc = base_name(path).starts_with("libc.") || base_name(path).starts_with("libpthread.");
    const bool is_unknown = name.empty() && (result.frames.empty() || result.match == Match::doubtful);
    may_follow_stub_ = is_unknown && (is_libc || path.empty() || path.find("vdso") != std::string_view::npos);
  }

 private:
  bool follows_stub_ = false;
  bool may_follow_stub_ = false;
};

}  // namespace inspect

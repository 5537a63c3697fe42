// From a crash's stack to the words that are the same for every crash of its bug.
#pragma once

#include <optional>

#include "inspect/triage.h"
#include "support/bytes.h"

namespace inspect {

/// A crash as any kind of report gives it.
struct CrashStack {
  struct Frame : TriageFrame {
    /// The image's recorded path, and its identity.
    std::string path;
    std::string identity;
    std::optional<u64> offset;
    /// It is the stub that signal handlers return to.
    bool is_signal = false;
  };

  /// No cycle that overflows a stack is looked for beyond this many frames.
  static constexpr size_t most_frames = 256;

  std::string cause;
  std::string message;
  bool is_overflow = false;
  bool is_exception = false;
  bool is_deadlock = false;
  /// Innermost first.
  std::vector<Frame> frames;
  /// Why they end early, if they do.
  Reason stopped;
};

TriagedCrash sign_crash(const CrashStack& crash);

}  // namespace inspect

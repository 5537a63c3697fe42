// Starting a program, for run_program() and for an IsolatedWorker.
#pragma once

#include <vector>

#include "support/windows/system.h"

namespace inspect::windows {

struct Pipe {
  /// Throws if it cannot be made.
  Pipe();

  Handle reading;
  Handle writing;
};

/// A process that ends, with all that it has started, when this goes or when its parent is killed.
class ChildProcess {
 public:
  struct Start {
    std::wstring program;
    std::wstring command_line;
    /// "NAME=value", added to the environment.
    std::vector<std::string> settings;
    /// Empty for the parent's.
    std::string folder;
    /// For standard output and standard error. Null discards them. There is no input.
    HANDLE output = nullptr;
    /// More handles for it to inherit. It gets no others, so it does not hold open a pipe of another thread's.
    std::vector<HANDLE> inherited;
  };

  /// Throws an Error with the cause alone.
  explicit ChildProcess(Start start);

  /// Returns its exit status.
  DWORD wait() const;

 private:
  Handle job_;
  Handle process_;
};

/// In a program that has called end_cleanly_on_signals(), an interrupt then ends it before the folders are removed.
void stop_on_signal(HANDLE process);

}  // namespace inspect::windows

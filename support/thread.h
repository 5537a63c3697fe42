// The threads of parallel.h. std::thread cannot be given a size of stack.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace inspect {

/// Runs `work`, which must not throw, and waits for it when it goes.
class SystemThread {
 public:
  /// With no `stack_size` it has as much as a program's main thread, which the limits on nesting assume.
  explicit SystemThread(std::function<void()> work, size_t stack_size = 0);
  SystemThread(const SystemThread&) = delete;
  SystemThread& operator=(const SystemThread&) = delete;
  ~SystemThread();

  /// An `errno` value if it could not be started, and otherwise 0.
  int error() const { return error_; }

 private:
  struct State;
  std::unique_ptr<State> state_;
  int error_ = 0;
};

}  // namespace inspect

// A library that was not written for hostile input runs in a process of its own, where a crash is only an error.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace inspect {

using MessageSink = std::function<void(std::string_view message)>;

/// Runs jobs in a forked child, so it is for the program alone, and no other thread may be running. Starting a process
/// takes longer the more memory its parent has, so one child does them all, and is replaced only when a job fails. It
/// sees the parent's memory as that was when it started, and its standard output is discarded.
class IsolatedWorker {
 public:
  using Work = std::function<void(size_t job, const MessageSink&)>;

  IsolatedWorker(std::string_view suspect, Work work);
  IsolatedWorker(const IsolatedWorker&) = delete;
  IsolatedWorker& operator=(const IsolatedWorker&) = delete;
  ~IsolatedWorker();

  /// Passes each message that the work sends to `receive`. Throws what the work throws, as an Error. If the child dies,
  /// or uses over `cpu_seconds`, the Error blames the suspect.
  void run(size_t job, unsigned cpu_seconds, const MessageSink& receive);

 private:
  class Child;

  std::string suspect_;
  Work work_;
  std::unique_ptr<Child> child_;
};

}  // namespace inspect

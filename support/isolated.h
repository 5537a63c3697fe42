// A library that was not written for hostile input runs in a process of its own, where a crash is only an error.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace inspect {

using MessageSink = std::function<void(std::string_view message)>;

/// Runs jobs in a forked child, so it is for the program alone, and no other thread may be running. Starting a process
/// takes longer the more memory its parent has, so one child does them all, and is replaced only when a job fails. It
/// sees the parent's memory as that was when it started, and its standard output is discarded.
///
/// Windows cannot fork. There the child is the program again, with the same arguments, and its first run() serves the
/// parent's jobs and never returns. It reaches that by working on assigned_input() alone.
class IsolatedWorker {
 public:
  using Work = std::function<void(size_t job, const MessageSink&)>;

  /// In such a child, the `input` of the worker that started it. Otherwise nothing.
  static std::optional<std::string> assigned_input();

  IsolatedWorker(std::string_view suspect, std::string input, Work work);
  IsolatedWorker(const IsolatedWorker&) = delete;
  IsolatedWorker& operator=(const IsolatedWorker&) = delete;
  ~IsolatedWorker();

  /// Passes each message that the work sends to `receive`. Throws what the work throws, as an Error. If the child dies,
  /// or uses over `cpu_seconds`, the Error blames the suspect.
  void run(size_t job, unsigned cpu_seconds, const MessageSink& receive);

 private:
  class Child;

  std::string suspect_;
  std::string input_;
  Work work_;
  std::unique_ptr<Child> child_;
};

}  // namespace inspect

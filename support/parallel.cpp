#include "support/parallel.h"

#include <algorithm>
#include <atomic>
#include <list>
#include <mutex>

#include "support/error.h"
#include "support/thread.h"

namespace inspect {

void run_on_large_stack(const std::function<void()>& work) {
  std::exception_ptr failure;
  const auto run = [&] {
    try {
      work();
    } catch (...) {
      failure = std::current_exception();
    }
  };
  if (const int error = SystemThread(run, large_stack_size).error())
    fail(ReasonCode::over_limit, "cannot start a thread: {}", system_message(error));
  if (failure) std::rethrow_exception(failure);
}

void parallel_for(size_t count, unsigned threads, const std::function<void(size_t, unsigned)>& task) {
  std::atomic<size_t> next = 0;
  std::exception_ptr failure;
  std::mutex failure_mutex;
  const auto work = [&](unsigned worker) {
    try {
      for (size_t index = next++; index < count; index = next++) task(index, worker);
    } catch (...) {
      const std::lock_guard lock(failure_mutex);
      if (!failure) failure = std::current_exception();
      next = count;
    }
  };

  // Under a process or memory limit some may not start, and the others share the job.
  std::list<SystemThread> helpers;
  for (unsigned worker = 1; worker < std::min<size_t>(threads, count); ++worker)
    helpers.emplace_back([&work, worker] { work(worker); });
  work(0);
  helpers.clear();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace inspect

#include "support/parallel.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <list>
#include <mutex>
#include <thread>
#include <utility>

#include "support/error.h"

namespace inspect {
namespace {

/// The thread blocks the signals that are sent to the process, which a host expects on threads of its own.
int start_thread(pthread_t& thread, const pthread_attr_t* attributes, void* (*run)(void*), void* argument) {
  sigset_t blocked, before;
  sigfillset(&blocked);
  for (const int caused : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS, SIGPIPE, SIGPROF})
    sigdelset(&blocked, caused);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  const int error = pthread_create(&thread, attributes, run, argument);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return error;
}

/// A thread that starts on another processor than its parent's. In a virtual machine Linux often queues a new thread
/// behind its parent until the next tick, and a whole job may last only a few ticks.
class Helper {
 public:
  explicit Helper(std::function<void()> work) : work_(std::move(work)) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
#ifndef __GLIBC__
    // glibc gives a thread as much stack as the main one, which the limits on nesting assume. macOS gives 512 KiB.
    pthread_attr_setstacksize(&attributes, size_t{8} << 20);
#endif
#ifdef __GLIBC__
    if (sched_getaffinity(0, sizeof allowed_, &allowed_) == 0 && CPU_COUNT(&allowed_) > 1) {
      cpu_set_t others = allowed_;
      CPU_CLR(sched_getcpu(), &others);
      is_confined_ = pthread_attr_setaffinity_np(&attributes, sizeof others, &others) == 0;
    }
#endif
    // A sandbox may forbid the choice of processors. Under a process or memory limit the others share the job.
    has_started_ = start_thread(thread_, &attributes, run, this) == 0;
    if (!has_started_ && std::exchange(is_confined_, false))
      has_started_ = start_thread(thread_, nullptr, run, this) == 0;
    pthread_attr_destroy(&attributes);
  }
  Helper(const Helper&) = delete;
  Helper& operator=(const Helper&) = delete;
  ~Helper() {
    if (has_started_) pthread_join(thread_, nullptr);
  }

 private:
  static void* run(void* self) {
    const Helper& helper = *static_cast<Helper*>(self);
#ifdef __GLIBC__
    if (helper.is_confined_) sched_setaffinity(0, sizeof helper.allowed_, &helper.allowed_);
#endif
    helper.work_();
    return nullptr;
  }

  std::function<void()> work_;
  pthread_t thread_{};
  bool has_started_ = false;
  bool is_confined_ = false;
#ifdef __GLIBC__
  cpu_set_t allowed_{};
#endif
};

}  // namespace

unsigned available_threads() {
#ifdef __linux__
  // A container often has fewer processors than its host.
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return static_cast<unsigned>(CPU_COUNT(&allowed));
#endif
  return std::max(1U, std::thread::hardware_concurrency());
}

void run_on_large_stack(const std::function<void()>& work) {
  struct Job {
    const std::function<void()>& work;
    std::exception_ptr failure;
  } job{work};
  const auto run = [](void* argument) -> void* {
    Job& given = *static_cast<Job*>(argument);
    try {
      given.work();
    } catch (...) {
      given.failure = std::current_exception();
    }
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, large_stack_size);
  pthread_t thread{};
  const int error = start_thread(thread, &attributes, run, &job);
  pthread_attr_destroy(&attributes);
  if (error != 0) fail(ReasonCode::over_limit, "cannot start a thread: {}", system_message(error));
  pthread_join(thread, nullptr);
  if (job.failure) std::rethrow_exception(job.failure);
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

  std::list<Helper> helpers;
  for (unsigned worker = 1; worker < std::min<size_t>(threads, count); ++worker)
    helpers.emplace_back([&work, worker] { work(worker); });
  work(0);
  helpers.clear();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace inspect

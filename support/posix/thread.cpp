#include "support/thread.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <csignal>
#include <thread>
#include <utility>

#include "support/parallel.h"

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

}  // namespace

struct SystemThread::State {
  std::function<void()> work;
  pthread_t thread{};
  bool is_confined = false;
#ifdef __GLIBC__
  cpu_set_t allowed{};
#endif

  /// Has the thread start on another processor than its parent's. In a virtual machine Linux often queues a new thread
  /// behind its parent until the next tick, and a whole job may last only a few ticks.
  void start_elsewhere([[maybe_unused]] pthread_attr_t& attributes) {
#ifdef __GLIBC__
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 || CPU_COUNT(&allowed) < 2) return;
    cpu_set_t others = allowed;
    CPU_CLR(sched_getcpu(), &others);
    is_confined = pthread_attr_setaffinity_np(&attributes, sizeof others, &others) == 0;
#endif
  }

  static void* run(void* self) {
    const State& state = *static_cast<State*>(self);
#ifdef __GLIBC__
    if (state.is_confined) sched_setaffinity(0, sizeof state.allowed, &state.allowed);
#endif
    state.work();
    return nullptr;
  }
};

SystemThread::SystemThread(std::function<void()> work, size_t stack_size) : state_(std::make_unique<State>()) {
  state_->work = std::move(work);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
#ifndef __GLIBC__
  // glibc gives a thread as much stack as the main one. macOS gives 512 KiB.
  pthread_attr_setstacksize(&attributes, size_t{8} << 20);
#endif
  if (stack_size != 0) {
    pthread_attr_setstacksize(&attributes, stack_size);
  } else {
    state_->start_elsewhere(attributes);
  }
  error_ = start_thread(state_->thread, &attributes, State::run, state_.get());
  // A sandbox may forbid the choice of processors.
  if (error_ != 0 && std::exchange(state_->is_confined, false))
    error_ = start_thread(state_->thread, nullptr, State::run, state_.get());
  pthread_attr_destroy(&attributes);
}

SystemThread::~SystemThread() {
  if (error_ == 0) pthread_join(state_->thread, nullptr);
}

unsigned available_threads() {
#ifdef __linux__
  // A container often has fewer processors than its host.
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return static_cast<unsigned>(CPU_COUNT(&allowed));
#endif
  return std::max(1U, std::thread::hardware_concurrency());
}

}  // namespace inspect

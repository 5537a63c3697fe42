#include "support/signals.h"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <mutex>
#include <vector>

#include "support/mapping_guard.h"
#include "support/posix/process_groups.h"

namespace inspect {
namespace {

struct ProgramSignals {
  const char* name;
  int failure_status;
  std::atomic<int> pending = 0;
  /// A free slot holds 0.
  std::array<std::atomic<pid_t>, 1024> groups{};
  std::mutex mutex;
  std::vector<std::string> folders;
};

/// Null in a host of the library. It is never destroyed, because a handler may run during exit.
ProgramSignals* program_signals = nullptr;

void write_error(const char* text) {
  if (write(STDERR_FILENO, text, std::strlen(text)) < 0) return;
}

void on_bus_error(int /*signal*/, siginfo_t* information, void* /*context*/) {
  const char* path = mapped_path_at(information->si_addr);
  write_error(program_signals->name);
  write_error(": ");
  write_error(path != nullptr ? path : "an input");
  write_error(": the file shrank or became unreadable while in use; try again once it is complete\n");
  _exit(program_signals->failure_status);
}

void on_ending_signal(int number) {
  const int saved = errno;
  program_signals->pending = number;
  for (const pid_t group : program_signals->groups) {
    if (group != 0) kill(-group, SIGKILL);
  }
  errno = saved;
}

/// A signal that is ignored, as under nohup, is left as it is.
void replace_ending_handlers(void (*from)(int), void (*to)(int)) {
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE}) {
    struct sigaction action{};
    if (sigaction(number, nullptr, &action) != 0 || action.sa_handler != from) continue;
    action.sa_handler = to;
    action.sa_flags = SA_RESTART;
    sigaction(number, &action, nullptr);
  }
}

void replace_group(pid_t from, pid_t to) {
  if (program_signals == nullptr) return;
  for (std::atomic<pid_t>& slot : program_signals->groups) {
    if (pid_t expected = from; slot.compare_exchange_strong(expected, to)) return;
  }
}

sigset_t only_pipe_signal() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  return signals;
}

}  // namespace

void end_cleanly_on_signals(const char* program, int failure_status) {
  program_signals = new ProgramSignals{program, failure_status};
  struct sigaction action{};
  action.sa_sigaction = on_bus_error;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &action, nullptr);
  std::signal(SIGXFSZ, SIG_IGN);  // A file size limit then fails the write, as a full disk does.
}

bool program_owns_signals() { return program_signals != nullptr; }

void remove_on_signal(const std::string& folder) {
  if (program_signals == nullptr) return;
  const std::lock_guard lock(program_signals->mutex);
  if (program_signals->folders.empty()) replace_ending_handlers(SIG_DFL, on_ending_signal);
  program_signals->folders.push_back(folder);
}

void forget_on_signal(const std::string& folder) {
  if (program_signals == nullptr) return;
  {
    const std::lock_guard lock(program_signals->mutex);
    std::vector<std::string>& folders = program_signals->folders;
    folders.erase(std::ranges::find(folders, folder));
    if (folders.empty()) replace_ending_handlers(on_ending_signal, SIG_DFL);
  }
  end_if_signalled();
}

void end_if_signalled() {
  if (program_signals == nullptr || program_signals->pending == 0) return;
  const std::lock_guard lock(program_signals->mutex);
  for (const std::string& folder : program_signals->folders) {
    // Another thread, or a program that has yet to die, may add a file meanwhile.
    std::error_code error;
    for (int tries = 0; tries < 8 && (tries == 0 || error); ++tries) std::filesystem::remove_all(folder, error);
  }
  replace_ending_handlers(on_ending_signal, SIG_DFL);
  std::raise(program_signals->pending);
}

bool holds_signals_back() {
  if (program_signals == nullptr) return false;
  const std::lock_guard lock(program_signals->mutex);
  return !program_signals->folders.empty();
}

GroupStopper::GroupStopper(int group) : group_(group) {
  replace_group(0, group);
  if (program_signals != nullptr && program_signals->pending != 0) kill(-group, SIGKILL);
}

GroupStopper::~GroupStopper() { replace_group(group_, 0); }

PipeSignalBlock::PipeSignalBlock() {
  const sigset_t pipe = only_pipe_signal();
  sigset_t before;
  pthread_sigmask(SIG_BLOCK, &pipe, &before);
  was_blocked_ = sigismember(&before, SIGPIPE) != 0;
}

PipeSignalBlock::~PipeSignalBlock() {
  if (was_blocked_) return;
  const sigset_t pipe = only_pipe_signal();
  // macOS has no such call, and there libcurl's sockets never raise the signal.
#ifndef __APPLE__
  const timespec no_wait{};
  sigtimedwait(&pipe, nullptr, &no_wait);
#endif
  pthread_sigmask(SIG_UNBLOCK, &pipe, nullptr);
}

}  // namespace inspect

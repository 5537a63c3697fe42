// Windows tells of an interrupt on a thread of its own, which can do all that is needed at once.
#include "support/signals.h"

#include <algorithm>
#include <mutex>
#include <vector>

#include "support/files.h"
#include "support/windows/child_process.h"

namespace inspect {

using namespace windows;

namespace {

struct ProgramSignals {
  const char* name;
  int failure_status;
  /// Holds every process that the program has started.
  HANDLE children = CreateJobObjectW(nullptr, nullptr);
  /// A thread that is ending the process keeps it.
  std::mutex mutex;
  std::vector<std::string> folders;
};

/// Null in a host of the library. It is never destroyed, because a handler may run during exit.
ProgramSignals* program_signals = nullptr;

BOOL WINAPI on_interrupt(DWORD /*event*/) { end_as_if_signalled(STATUS_CONTROL_C_EXIT); }

/// A file that is mapped cannot shrink, but its disk or its server can go away.
LONG WINAPI on_exception(EXCEPTION_POINTERS* exception) {
  if (exception->ExceptionRecord->ExceptionCode != EXCEPTION_IN_PAGE_ERROR) return EXCEPTION_CONTINUE_SEARCH;
  const HANDLE errors = GetStdHandle(STD_ERROR_HANDLE);
  write_whole(errors, program_signals->name);
  write_whole(errors, ": an input became unreadable while in use; try again\n");
  end_as_if_signalled(program_signals->failure_status);
}

}  // namespace

void windows::end_as_if_signalled(UINT status) {
  if (program_signals != nullptr) {
    program_signals->mutex.lock();
    TerminateJobObject(program_signals->children, status);
    for (const std::string& folder : program_signals->folders) {
      // A program that has yet to die keeps its files open.
      for (int tries = 0; tries < 20 && remove_tree(folder); ++tries) Sleep(50);
    }
  }
  TerminateProcess(GetCurrentProcess(), status);
  std::_Exit(static_cast<int>(status));
}

void windows::stop_on_signal(HANDLE process) {
  if (program_signals != nullptr) AssignProcessToJobObject(program_signals->children, process);
}

void end_cleanly_on_signals(const char* program, int failure_status) {
  program_signals = new ProgramSignals{program, failure_status};
  SetConsoleCtrlHandler(on_interrupt, TRUE);
  AddVectoredExceptionHandler(/*First=*/FALSE, on_exception);
  // A recorded path may name a drive that has no disk in it, which must not bring up a dialog.
  SetErrorMode(GetErrorMode() | SEM_FAILCRITICALERRORS);
}

bool program_owns_signals() { return program_signals != nullptr; }

void remove_on_signal(const std::string& folder) {
  if (program_signals == nullptr) return;
  const std::lock_guard lock(program_signals->mutex);
  program_signals->folders.push_back(folder);
}

void forget_on_signal(const std::string& folder) {
  if (program_signals == nullptr) return;
  const std::lock_guard lock(program_signals->mutex);
  std::erase(program_signals->folders, folder);
}

/// If another thread is ending the process, this one waits for that.
void end_if_signalled() {
  if (program_signals != nullptr) const std::lock_guard lock(program_signals->mutex);
}

/// Windows has no such signal.
PipeSignalBlock::PipeSignalBlock() { was_blocked_ = true; }
PipeSignalBlock::~PipeSignalBlock() {}

}  // namespace inspect

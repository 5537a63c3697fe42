#include "support/isolated.h"

#include <fcntl.h>
#include <io.h>

#include <atomic>
#include <bit>
#include <thread>

#include "support/environment.h"
#include "support/error.h"
#include "support/text.h"
#include "support/windows/child_process.h"
#include "support/worker_protocol.h"

namespace inspect {

using namespace windows;

namespace {

// What a child finds in its environment.
constexpr const char* input_variable = "XINSPECT_WORKER_INPUT";
constexpr const char* orders_variable = "XINSPECT_WORKER_ORDERS";
constexpr const char* replies_variable = "XINSPECT_WORKER_REPLIES";

constexpr DWORD status_of_time_limit = 152;

WorkerPipe as_pipe(HANDLE handle, const char* mode) {
  WorkerPipe pipe(_fdopen(_open_osfhandle(std::bit_cast<intptr_t>(handle), _O_BINARY), mode), std::fclose);
  if (pipe == nullptr) fail("cannot make a pipe: {}", system_message(errno));
  return pipe;
}

std::string setting_for(const char* variable, HANDLE handle) {
  return fmt::format("{}={}", variable, std::bit_cast<u64>(handle));
}

WorkerPipe inherited_pipe(const char* variable, const char* mode) {
  return as_pipe(std::bit_cast<HANDLE>(parse_decimal(environment_value(variable).value_or("")).value_or(0)), mode);
}

u64 cpu_seconds_used() {
  constexpr u64 ticks_a_second = 10'000'000;
  FILETIME started{}, ended{}, in_kernel{}, in_program{};
  GetProcessTimes(GetCurrentProcess(), &started, &ended, &in_kernel, &in_program);
  return (std::bit_cast<u64>(in_kernel) + std::bit_cast<u64>(in_program)) / ticks_a_second;
}

/// Only a child calls this, and its process is its own.
void allow_more_time(size_t seconds) {
  static std::atomic<u64> limit = 0;
  if (limit.exchange(cpu_seconds_used() + seconds + 1) != 0) return;
  std::thread([] {
    while (cpu_seconds_used() < limit) Sleep(250);
    TerminateProcess(GetCurrentProcess(), status_of_time_limit);
  }).detach();
}

[[noreturn]] void be_child(const IsolatedWorker::Work& work) {
  // With neither a dialog nor a debugger.
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
  SetUnhandledExceptionFilter([](EXCEPTION_POINTERS*) -> LONG { return EXCEPTION_EXECUTE_HANDLER; });
  serve_jobs(inherited_pipe(orders_variable, "rb").get(), inherited_pipe(replies_variable, "wb").get(), work,
             allow_more_time);
}

}  // namespace

class IsolatedWorker::Child {
 public:
  explicit Child(const std::string& input, Pipe to_child = {}, Pipe from_child = {})
      : process({.program = path_of_module(nullptr),
                 .command_line = GetCommandLineW(),
                 .settings = {fmt::format("{}={}", input_variable, input),
                              setting_for(orders_variable, to_child.reading.get()),
                              setting_for(replies_variable, from_child.writing.get())},
                 .inherited = {to_child.reading.get(), from_child.writing.get()}}),
        orders(as_pipe(to_child.writing.release(), "wb")),
        replies(as_pipe(from_child.reading.release(), "rb")) {}

  ChildProcess process;
  WorkerPipe orders;
  WorkerPipe replies;
};

std::optional<std::string> IsolatedWorker::assigned_input() { return environment_value(input_variable); }

IsolatedWorker::IsolatedWorker(std::string_view suspect, std::string input, Work work)
    : suspect_(suspect), input_(std::move(input)), work_(std::move(work)) {}
IsolatedWorker::~IsolatedWorker() = default;

void IsolatedWorker::run(size_t job, unsigned cpu_seconds, const MessageSink& receive) {
  if (assigned_input()) be_child(work_);
  // The child is kept only if the job ends well.
  std::unique_ptr<Child> child = std::move(child_);
  if (child == nullptr) child = with_context("cannot start a process", [&] { return std::make_unique<Child>(input_); });
  if (order_job(child->orders.get(), child->replies.get(), job, cpu_seconds, receive)) {
    child_ = std::move(child);
    return;
  }
  const DWORD status = child->process.wait();
  if (status == status_of_time_limit) fail("{} did not finish in {} seconds", suspect_, cpu_seconds);
  if ((status & ERROR_SEVERITY_ERROR) == ERROR_SEVERITY_ERROR) fail("{} crashed (exception {:#x})", suspect_, status);
  fail("{} ended the process with status {}", suspect_, status);
}

}  // namespace inspect

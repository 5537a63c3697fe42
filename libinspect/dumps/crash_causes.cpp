#include "dumps/crash_causes.h"

#include <algorithm>
#include <array>
#include <utility>

#include "support/error.h"

namespace inspect {
namespace {

constexpr std::string_view linux_signals[] = {
    "",          "SIGHUP",  "SIGINT",    "SIGQUIT", "SIGILL",   "SIGTRAP", "SIGABRT", "SIGBUS",
    "SIGFPE",    "SIGKILL", "SIGUSR1",   "SIGSEGV", "SIGUSR2",  "SIGPIPE", "SIGALRM", "SIGTERM",
    "SIGSTKFLT", "SIGCHLD", "SIGCONT",   "SIGSTOP", "SIGTSTP",  "SIGTTIN", "SIGTTOU", "SIGURG",
    "SIGXCPU",   "SIGXFSZ", "SIGVTALRM", "SIGPROF", "SIGWINCH", "SIGIO",   "SIGPWR",  "SIGSYS"};

namespace linux_signal {
constexpr u32 interrupt = 2, illegal = 4, trap = 5, bus = 7, arithmetic = 8, segmentation = 11, child = 17, resume = 18,
              stop = 19, terminal_stop = 20, terminal_input = 21, terminal_output = 22, urgent = 23, window = 28,
              system_call = 31;
}

/// The codes that any signal may have.
namespace signal_origin {
constexpr std::int32_t user = 0, kernel = 0x80, queue = -1, thread_kill = -6;
}

std::string_view signal_code_name(u32 signal, std::int32_t code) {
  static constexpr std::string_view senders[] = {"SI_USER",    "SI_QUEUE", "SI_TIMER", "SI_MESGQ",
                                                 "SI_ASYNCIO", "SI_SIGIO", "SI_TKILL"};
  static constexpr std::string_view illegal[] = {"ILL_ILLOPC", "ILL_ILLOPN", "ILL_ILLADR", "ILL_ILLTRP",
                                                 "ILL_PRVOPC", "ILL_PRVREG", "ILL_COPROC", "ILL_BADSTK"};
  static constexpr std::string_view trap[] = {"TRAP_BRKPT", "TRAP_TRACE", "TRAP_BRANCH", "TRAP_HWBKPT"};
  static constexpr std::string_view bus[] = {"BUS_ADRALN", "BUS_ADRERR", "BUS_OBJERR", "BUS_MCEERR_AR",
                                             "BUS_MCEERR_AO"};
  static constexpr std::string_view arithmetic[] = {"FPE_INTDIV", "FPE_INTOVF", "FPE_FLTDIV", "FPE_FLTOVF",
                                                    "FPE_FLTUND", "FPE_FLTRES", "FPE_FLTINV", "FPE_FLTSUB"};
  static constexpr std::string_view segmentation[] = {"SEGV_MAPERR",  "SEGV_ACCERR",  "SEGV_BNDERR",  "SEGV_PKUERR",
                                                      "SEGV_ACCADI",  "SEGV_ADIDERR", "SEGV_ADIPERR", "SEGV_MTEAERR",
                                                      "SEGV_MTESERR", "SEGV_CPERR"};
  if (code == signal_origin::kernel) return "SI_KERNEL";
  if (code <= 0) return name_in(senders, static_cast<u64>(-i64{code}));
  const auto index = static_cast<u64>(code - 1);
  switch (signal) {
    case linux_signal::illegal: return name_in(illegal, index);
    case linux_signal::trap: return name_in(trap, index);
    case linux_signal::bus: return name_in(bus, index);
    case linux_signal::arithmetic: return name_in(arithmetic, index);
    case linux_signal::segmentation: return name_in(segmentation, index);
    case linux_signal::system_call: return code == 1 ? "SYS_SECCOMP" : "";
    default: return {};
  }
}

bool can_be_fault(u32 signal) {
  using namespace linux_signal;
  return signal == segmentation || signal == bus || signal == illegal || signal == arithmetic;
}

/// A debugger's interrupt or single step, or a signal that ends no process.
bool only_stops_process(const SignalInfo& signal) {
  using namespace linux_signal;
  constexpr std::int32_t single_step = 2;
  constexpr std::array harmless{0U,     interrupt,     child,          resume,          stop,
                                urgent, terminal_stop, terminal_input, terminal_output, window};
  return std::ranges::find(harmless, signal.number) != harmless.end() ||
         (signal.number == trap && signal.code == single_step);
}

/// Breakpad and Crashpad copy `si_addr`, whose bytes a sender's process and user IDs share. The code 0 would say that
/// the signal was sent, but Breakpad long left every code at 0. Crashpad gives the sender among the parameters of a
/// signal that is no fault.
std::optional<Crash> describe_linux_record(const ExceptionRecord& record) {
  // Linux puts nothing at the addresses whose high half is such a user's ID.
  constexpr u64 highest_process = 1 << 22, highest_usual_user = 20000;
  SignalInfo signal{.number = record.code, .address = record.address};
  if (record.flags == lldb_record_mark) return describe_signal({.number = record.code});
  const u64 process = static_cast<u32>(record.parameters.empty() ? record.address : record.parameters[0]);
  const u64 user = record.address >> 32;
  if (process != 0 && process <= highest_process) signal.sender = process;
  // Only root and its own user can signal a process.
  const bool may_be_sent = signal.sender && (user == 0 || user == record.user.value_or(user));
  const bool is_sent = (signal.sender && !can_be_fault(signal.number)) ||
                       (may_be_sent && user != 0 && (record.user || user <= highest_usual_user));
  if (record.flags != 0 || record.has_signal_code || is_sent) signal.code = static_cast<std::int32_t>(record.flags);
  std::optional<Crash> crash = describe_signal(signal);
  if (crash && may_be_sent && !signal.code) crash->address_or_sender = std::exchange(crash->address, std::nullopt);
  return crash;
}

}  // namespace

std::optional<Crash> describe_signal(const SignalInfo& signal) {
  if (only_stops_process(signal)) return std::nullopt;
  Crash crash;
  crash.cause = name_in(linux_signals, signal.number);
  if (crash.cause.empty()) crash.cause = fmt::format("signal {}", signal.number);
  if (signal.code) crash.code = signal_code_name(signal.number, *signal.code);
  if (can_be_fault(signal.number) && (!signal.code || (*signal.code > 0 && *signal.code < signal_origin::kernel)))
    crash.address = signal.address;
  if (signal.code == signal_origin::user || signal.code == signal_origin::queue ||
      signal.code == signal_origin::thread_kill) {
    crash.sender = signal.sender;
  }
  return crash;
}

std::optional<Crash> describe_exception(Format image_format, const Arch& arch, const ExceptionRecord& record) {
  // Breakpad's and Crashpad's codes for a dump that was asked for: on Linux, on Apple's systems and on Windows.
  if (record.code == 0xffffffff || record.code == 0x43507378 || record.code == 0x0517a7ed) return std::nullopt;
  if (image_format == Format::pe) return describe_windows_exception(record);
  if (image_format == Format::macho) return describe_mach_exception(arch, record);
  return describe_linux_record(record);
}

std::string_view name_of(Access access) {
  static constexpr std::string_view names[] = {"", "read", "write", "execute"};
  return name_in(names, static_cast<u64>(access));
}

std::string_view name_of(CrashKind kind) {
  static constexpr std::string_view names[] = {
      "",      "null-pointer", "wild-pointer",      "stack-overflow", "sent", "unloaded-image", "uncaught-exception",
      "panic", "fatal-error",  "pure-virtual-call", "terminate"};
  return name_in(names, static_cast<u64>(kind));
}

}  // namespace inspect

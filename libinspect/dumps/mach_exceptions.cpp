// Exception records as Crashpad and Breakpad fill them on Apple's systems. The code is Mach's exception, and the flags
// are its first code. Crashpad adds the exception as it arrived, and all its codes, as parameters.

#include "dumps/crash_causes.h"
#include "support/error.h"
#include "unwind/processor.h"

namespace inspect {
namespace {

namespace mach_exception {
constexpr u32 bad_access = 1, software = 5, crash = 10, resource = 11, guard = 12;
/// On iOS Crashpad gives EXC_SOFT_SIGNAL as the exception, with the signal among the flags.
constexpr u32 soft_signal = 0x10003;
constexpr u32 crashpad_uncaught = 0x43506e78, breakpad_abort = 0x10002, breakpad_uncaught = 0xdeadc0de;
}  // namespace mach_exception

constexpr std::string_view mach_exceptions[] = {"",
                                                "EXC_BAD_ACCESS",
                                                "EXC_BAD_INSTRUCTION",
                                                "EXC_ARITHMETIC",
                                                "EXC_EMULATION",
                                                "EXC_SOFTWARE",
                                                "EXC_BREAKPOINT",
                                                "EXC_SYSCALL",
                                                "EXC_MACH_SYSCALL",
                                                "EXC_RPC_ALERT",
                                                "EXC_CRASH",
                                                "EXC_RESOURCE",
                                                "EXC_GUARD",
                                                "EXC_CORPSE_NOTIFY"};

constexpr std::string_view darwin_signals[] = {
    "",        "SIGHUP",  "SIGINT",    "SIGQUIT", "SIGILL",   "SIGTRAP", "SIGABRT", "SIGEMT",
    "SIGFPE",  "SIGKILL", "SIGBUS",    "SIGSEGV", "SIGSYS",   "SIGPIPE", "SIGALRM", "SIGTERM",
    "SIGURG",  "SIGSTOP", "SIGTSTP",   "SIGCONT", "SIGCHLD",  "SIGTTIN", "SIGTTOU", "SIGIO",
    "SIGXCPU", "SIGXFSZ", "SIGVTALRM", "SIGPROF", "SIGWINCH", "SIGINFO", "SIGUSR1", "SIGUSR2"};

Crash darwin_signal(u64 number) {
  Crash crash;
  crash.cause = name_in(darwin_signals, number);
  if (crash.cause.empty()) crash.cause = fmt::format("signal {}", number);
  return crash;
}

std::string_view bad_access_name(u32 code) {
  switch (code) {
    case 1: return "KERN_INVALID_ADDRESS";
    case 2: return "KERN_PROTECTION_FAILURE";
    case 10: return "KERN_MEMORY_ERROR";
    case 50: return "KERN_CODESIGN_ERROR";
    default: return {};
  }
}

void add_processors_code(const Arch& arch, const ExceptionRecord& record, Crash& crash) {
  const unwind::Processor* processor = unwind::Processor::of(arch);
  if (processor == nullptr) return;
  for (const unwind::MachCode& known : processor->mach_codes) {
    if (known.exception != record.code || known.code != record.flags) continue;
    crash.code = known.name;
    // For a fault with no address, the writers put the program counter in its place.
    if (!known.has_address) crash.address.reset();
  }
}

/// The top three bits of the first code say which resource or guard it was.
std::string_view limit_name(const ExceptionRecord& record) {
  static constexpr std::string_view resources[] = {"",
                                                   "RESOURCE_TYPE_CPU",
                                                   "RESOURCE_TYPE_WAKEUPS",
                                                   "RESOURCE_TYPE_MEMORY",
                                                   "RESOURCE_TYPE_IO",
                                                   "RESOURCE_TYPE_THREADS"};
  static constexpr std::string_view guards[] = {
      "", "GUARD_TYPE_MACH_PORT", "GUARD_TYPE_FD", "GUARD_TYPE_USER", "GUARD_TYPE_VN", "GUARD_TYPE_VIRT_MEMORY"};
  const u64 type = record.parameters.size() > 1 ? record.parameters[1] >> 61 : 0;
  return record.code == mach_exception::resource ? name_in(resources, type) : name_in(guards, type);
}

}  // namespace

std::optional<Crash> describe_mach_exception(const Arch& arch, const ExceptionRecord& record) {
  namespace exception = mach_exception;
  constexpr u32 abort_signal = 6, bus_signal = 10, segmentation_signal = 11, stop_signal = 17;
  const std::vector<u64>& parameters = record.parameters;
  Crash crash;
  if (record.flags == lldb_record_mark) {
    if (record.code == 0 || record.code == stop_signal) return std::nullopt;
    crash.cause = fmt::format("signal or exception {}", record.code);
    return crash;
  }
  // EXC_CRASH wraps the exception that became a signal. A signal that was sent, as by abort(), wraps none.
  if (record.code == 0) {
    if (parameters.size() < 2 || parameters[0] != exception::crash) return std::nullopt;
    const u64 signal = parameters[1] >> 24 & 0xff;
    if (signal != 0) return darwin_signal(signal);
    crash.cause = "EXC_CRASH";
    return crash;
  }
  if (record.code == exception::soft_signal) {
    crash = darwin_signal(record.flags);
    if (record.flags == bus_signal || record.flags == segmentation_signal) crash.address = record.address;
    return crash;
  }
  const bool is_software = record.code == exception::software;
  if (is_software && record.flags == exception::breakpad_abort) return darwin_signal(abort_signal);
  if (is_software && record.flags == exception::soft_signal && parameters.size() > 2)
    return darwin_signal(parameters[2]);
  if (record.code == exception::crashpad_uncaught || (is_software && record.flags == exception::breakpad_uncaught)) {
    crash.cause = "an uncaught NSException";
    crash.kind = CrashKind::uncaught_exception;
    return crash;
  }
  crash.cause = name_in(mach_exceptions, record.code);
  if (crash.cause.empty()) crash.cause = fmt::format("exception {:#x}", record.code);
  crash.address = record.address;
  if (record.code == exception::bad_access) crash.code = bad_access_name(record.flags);
  add_processors_code(arch, record, crash);
  if (record.code == exception::resource || record.code == exception::guard) crash.code = limit_name(record);
  return crash;
}

}  // namespace inspect

// Why a process ended, as far as its dump shows. What is unknown is empty. Text comes from the process, so escape it
// for a terminal. Later releases add values at the end of each enumeration.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "inspect/export.h"

namespace inspect {

enum class Access : std::uint8_t { unknown, read, write, execute };

/// What lies behind a signal or an exception.
enum class CrashKind : std::uint8_t {
  unknown,
  /// The address is in the first page.
  null_pointer,
  /// The processor refused the address as none at all.
  wild_pointer,
  stack_overflow,
  /// The signal came from another process, and is no fault of the code that was running.
  sent,
  /// The address is in an image that had been unloaded.
  unloaded_image,
  uncaught_exception,
  /// Rust's or Go's.
  panic,
  /// The Go runtime gave up.
  fatal_error,
  pure_virtual_call,
  /// std::terminate was called, and no exception is known to be the reason.
  terminate,
};

/// A signal, or an exception of the system's.
struct Fault {
  /// Such as "SIGSEGV", "EXC_BAD_ACCESS" or "EXCEPTION_ACCESS_VIOLATION".
  std::string cause;
  /// The system's name for the variety, such as "SEGV_MAPERR", "KERN_INVALID_ADDRESS" or "FAST_FAIL_FATAL_APP_EXIT".
  std::string code;
  CrashKind kind = CrashKind::unknown;
  /// The memory that could not be used, or the instruction that could not be run.
  std::optional<std::uint64_t> address;
  Access access = Access::unknown;
  /// The one that faulted, as an assembler spells it.
  std::string instruction;
  /// The process that sent the signal, which may be the crashed one itself.
  std::optional<std::uint64_t> sender;
  /// Breakpad has one field for both. It is given here where nothing shows which of the two it holds.
  std::optional<std::uint64_t> address_or_sender;
};

struct Crash : Fault {
  /// The type of an uncaught exception, or the name of an NSException.
  std::string exception;
  /// That of the abort, the exception or the panic, or Apple's crash annotations.
  std::string message;
  /// Set if the process ended inside the handler of an earlier fault.
  std::optional<Fault> first_fault;
};

/// The mutex of glibc's that a thread is waiting for.
struct MutexWait {
  std::uint64_t mutex = 0;
  /// The variable that it is, or is in: "till_lock" or "shop+0x28".
  std::string name;
  /// The ID of the thread that holds it.
  std::optional<std::uint64_t> holder;
  /// If not, the holder has ended, or is in another process or namespace.
  bool is_holder_in_dump = false;
};

/// These give the spelling in JSON, such as "null-pointer". It is empty for `unknown`.
INSPECT_API std::string_view name_of(Access access);
INSPECT_API std::string_view name_of(CrashKind kind);

}  // namespace inspect

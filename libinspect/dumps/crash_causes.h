// What each system calls the event that ended a process.
#pragma once

#include <vector>

#include "base/arch.h"
#include "inspect/crash.h"

namespace inspect {

/// Linux's `siginfo_t`. A dump may have only the number.
struct SignalInfo {
  u32 number = 0;
  /// Tells a fault, which has an address, from a signal that has a sender.
  std::optional<std::int32_t> code;
  std::optional<u64> address;
  std::optional<u64> sender;
};

/// Nothing for a signal with which a debugger stops a process.
std::optional<Crash> describe_signal(const SignalInfo& signal);

/// A minidump's exception record.
struct ExceptionRecord {
  u32 code = 0;
  u32 flags = 0;
  u64 address = 0;
  std::vector<u64> parameters;
  /// On Linux: the writer is known to put the signal's code in the flags, and the process has this user.
  bool has_signal_code = false;
  std::optional<u64> user;
};

/// Nothing for the records with which a writer says that the dump was only asked for.
std::optional<Crash> describe_exception(Format image_format, const Arch& arch, const ExceptionRecord& record);

std::optional<Crash> describe_windows_exception(const ExceptionRecord& record);
std::optional<Crash> describe_mach_exception(const Arch& arch, const ExceptionRecord& record);

/// The code of the exception that MSVC's `throw` raises.
inline constexpr u32 msvc_throw_code = 0xe06d7363;

/// lldb puts "LLDB" among a record's flags, the program counter in place of the address, and Unix's signals on every
/// system.
inline constexpr u32 lldb_record_mark = 0x4c4c4442;

/// The entry of a table of names, or nothing if the number is past its end.
inline std::string_view name_in(std::span<const std::string_view> names, u64 number) {
  return number < names.size() ? names[number] : std::string_view();
}

}  // namespace inspect

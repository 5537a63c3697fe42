// Exception records as Windows fills them, and those that Breakpad makes up there.

#include <algorithm>

#include "dumps/crash_causes.h"
#include "support/error.h"

namespace inspect {
namespace {

namespace nt_status {
constexpr u32 guard_page = 0x80000001, breakpoint = 0x80000003, wake_debugger = 0x80000007,
              access_violation = 0xc0000005, in_page_error = 0xc0000006, noncontinuable = 0xc0000025,
              stack_overflow = 0xc00000fd, fast_fail = 0xc0000409, gcc_throw = 0x20474343;
}

constexpr std::pair<u32, std::string_view> windows_exceptions[] = {
    {0x40000015, "STATUS_FATAL_APP_EXIT"},
    {nt_status::guard_page, "EXCEPTION_GUARD_PAGE"},
    {0x80000002, "EXCEPTION_DATATYPE_MISALIGNMENT"},
    {nt_status::breakpoint, "EXCEPTION_BREAKPOINT"},
    {0x80000004, "EXCEPTION_SINGLE_STEP"},
    {nt_status::access_violation, "EXCEPTION_ACCESS_VIOLATION"},
    {nt_status::in_page_error, "EXCEPTION_IN_PAGE_ERROR"},
    {0xc0000008, "EXCEPTION_INVALID_HANDLE"},
    {0xc000000d, "STATUS_INVALID_PARAMETER"},
    {0xc0000017, "STATUS_NO_MEMORY"},
    {0xc000001d, "EXCEPTION_ILLEGAL_INSTRUCTION"},
    {nt_status::noncontinuable, "EXCEPTION_NONCONTINUABLE_EXCEPTION"},
    {0xc000008c, "EXCEPTION_ARRAY_BOUNDS_EXCEEDED"},
    {0xc000008e, "EXCEPTION_FLT_DIVIDE_BY_ZERO"},
    {0xc0000090, "EXCEPTION_FLT_INVALID_OPERATION"},
    {0xc0000094, "EXCEPTION_INT_DIVIDE_BY_ZERO"},
    {0xc0000095, "EXCEPTION_INT_OVERFLOW"},
    {0xc0000096, "EXCEPTION_PRIV_INSTRUCTION"},
    {nt_status::stack_overflow, "EXCEPTION_STACK_OVERFLOW"},
    {0xc0000374, "STATUS_HEAP_CORRUPTION"},
    {nt_status::fast_fail, "STATUS_STACK_BUFFER_OVERRUN"},
    {0xc0000417, "STATUS_INVALID_CRUNTIME_PARAMETER"},
    {0xc000041d, "STATUS_FATAL_USER_CALLBACK_EXCEPTION"},
    {0xc0000420, "STATUS_ASSERTION_FAILURE"},
    {0xc0000602, "STATUS_FAIL_FAST_EXCEPTION"},
    {msvc_throw_code, "an unhandled C++ exception"},
    {nt_status::gcc_throw, "an unhandled C++ exception"},
};

/// As winnt.h numbers them, after `FAST_FAIL_`.
constexpr std::string_view fast_fail_codes[] = {"LEGACY_GS_VIOLATION",
                                                "VTGUARD_CHECK_FAILURE",
                                                "STACK_COOKIE_CHECK_FAILURE",
                                                "CORRUPT_LIST_ENTRY",
                                                "INCORRECT_STACK",
                                                "INVALID_ARG",
                                                "GS_COOKIE_INIT",
                                                "FATAL_APP_EXIT",
                                                "RANGE_CHECK_FAILURE",
                                                "UNSAFE_REGISTRY_ACCESS",
                                                "GUARD_ICALL_CHECK_FAILURE",
                                                "GUARD_WRITE_CHECK_FAILURE",
                                                "INVALID_FIBER_SWITCH",
                                                "INVALID_SET_OF_CONTEXT",
                                                "INVALID_REFERENCE_COUNT",
                                                "",
                                                "",
                                                "",
                                                "INVALID_JUMP_BUFFER",
                                                "MRDATA_MODIFIED",
                                                "CERTIFICATION_FAILURE",
                                                "INVALID_EXCEPTION_CHAIN",
                                                "CRYPTO_LIBRARY",
                                                "INVALID_CALL_IN_DLL_CALLOUT",
                                                "INVALID_IMAGE_BASE",
                                                "DLOAD_PROTECTION_FAILURE",
                                                "UNSAFE_EXTENSION_CALL",
                                                "DEPRECATED_SERVICE_INVOKED",
                                                "INVALID_BUFFER_ACCESS",
                                                "INVALID_BALANCED_TREE",
                                                "INVALID_NEXT_THREAD",
                                                "GUARD_ICALL_CHECK_SUPPRESSED",
                                                "APCS_DISABLED",
                                                "INVALID_IDLE_STATE",
                                                "MRDATA_PROTECTION_FAILURE",
                                                "UNEXPECTED_HEAP_EXCEPTION",
                                                "INVALID_LOCK_STATE",
                                                "GUARD_JUMPTABLE",
                                                "INVALID_LONGJUMP_TARGET",
                                                "INVALID_DISPATCH_CONTEXT",
                                                "INVALID_THREAD",
                                                "INVALID_SYSCALL_NUMBER",
                                                "INVALID_FILE_OPERATION",
                                                "LPAC_ACCESS_DENIED",
                                                "GUARD_SS_FAILURE",
                                                "LOADER_CONTINUITY_FAILURE",
                                                "GUARD_EXPORT_SUPPRESSION_FAILURE",
                                                "INVALID_CONTROL_STACK",
                                                "SET_CONTEXT_DENIED",
                                                "INVALID_IAT",
                                                "HEAP_METADATA_CORRUPTION",
                                                "PAYLOAD_RESTRICTION_VIOLATION",
                                                "LOW_LABEL_ACCESS_DENIED",
                                                "ENCLAVE_CALL_FAILURE",
                                                "UNHANDLED_LSS_EXCEPTON",
                                                "ADMINLESS_ACCESS_DENIED",
                                                "UNEXPECTED_CALL",
                                                "CONTROL_INVALID_RETURN_ADDRESS",
                                                "UNEXPECTED_HOST_BEHAVIOR",
                                                "FLAGS_CORRUPTION",
                                                "VEH_CORRUPTION",
                                                "ETW_CORRUPTION",
                                                "RIO_ABORT",
                                                "INVALID_PFN",
                                                "GUARD_ICALL_CHECK_FAILURE_XFG",
                                                "CAST_GUARD",
                                                "HOST_VISIBILITY_CHANGE",
                                                "KERNEL_CET_SHADOW_STACK_ASSIST",
                                                "PATCH_CALLBACK_FAILED",
                                                "NTDLL_PATCH_FAILED",
                                                "INVALID_FLS_DATA"};

Access access_of_parameter(u64 parameter) {
  constexpr u64 read = 0, write = 1, execute = 8;
  if (parameter == read) return Access::read;
  if (parameter == write) return Access::write;
  return parameter == execute ? Access::execute : Access::unknown;
}

/// Breakpad makes up a record with no address for a dump that the program asks for, and a debugger breaks in likewise.
bool is_requested_on_windows(const ExceptionRecord& record) {
  if (record.code == 0 || record.code == nt_status::wake_debugger) return true;
  if (record.address != 0) return false;
  return record.code == nt_status::breakpoint ||
         (record.code == nt_status::noncontinuable && record.parameters.empty());
}

}  // namespace

std::optional<Crash> describe_windows_exception(const ExceptionRecord& record) {
  if (is_requested_on_windows(record)) return std::nullopt;
  const std::vector<u64>& parameters = record.parameters;
  const auto* known = std::ranges::find(windows_exceptions, record.code, &std::pair<u32, std::string_view>::first);
  Crash crash;
  crash.cause =
      known == std::end(windows_exceptions) ? fmt::format("exception {:#x}", record.code) : std::string(known->second);
  if (record.address != 0) crash.address = record.address;
  switch (record.code) {
    case nt_status::access_violation:
    case nt_status::in_page_error:
    case nt_status::guard_page:
      if (parameters.size() < 2) break;
      crash.access = access_of_parameter(parameters[0]);
      crash.address = parameters[1];
      if (record.code == nt_status::in_page_error && parameters.size() > 2)
        crash.code = fmt::format("status {:#x}", static_cast<u32>(parameters[2]));
      // A general protection fault has no address, and Windows reports it as a read of the highest one.
      if (parameters[0] == 0 && parameters[1] == ~u64{0}) {
        crash.access = Access::unknown;
        crash.address.reset();
      }
      break;
    case nt_status::stack_overflow: crash.kind = CrashKind::stack_overflow; break;
    case nt_status::fast_fail:
      // Every __fastfail raises this status, and few of them are about a buffer.
      if (parameters.empty()) break;
      crash.code = name_in(fast_fail_codes, parameters[0]);
      crash.code = "FAST_FAIL_" + (crash.code.empty() ? std::to_string(parameters[0]) : crash.code);
      break;
    case nt_status::noncontinuable:
      // Breakpad's handler of pure virtual calls.
      if (record.address == 0) crash.kind = CrashKind::pure_virtual_call;
      break;
    case msvc_throw_code:
    case nt_status::gcc_throw: crash.kind = CrashKind::uncaught_exception; break;
    default: break;
  }
  return crash;
}

}  // namespace inspect

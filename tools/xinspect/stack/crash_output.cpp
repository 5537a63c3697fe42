#include "stack/crash_output.h"

#include <fmt/format.h>

#include "support/text.h"

namespace xinspect {

using namespace inspect;

namespace {

/// Such as "a write", or nothing if the kind of access is not known.
std::string_view access_in_words(Access access) {
  switch (access) {
    case Access::read: return "a read";
    case Access::write: return "a write";
    case Access::execute: return "a jump";
    case Access::unknown: break;
  }
  return {};
}

std::string through(Access access, std::string_view pointer) {
  return access == Access::unknown ? std::string(pointer)
                                   : fmt::format("{} through {}", access_in_words(access), pointer);
}

/// What the fault was, beyond its name and its address. Empty if nothing more is known.
std::string detail_of(const Fault& fault, std::string_view exception = {}) {
  switch (fault.kind) {
    case CrashKind::null_pointer: return through(fault.access, "a null pointer");
    case CrashKind::wild_pointer: return through(fault.access, "a pointer that is no address");
    case CrashKind::stack_overflow: return "a stack overflow";
    case CrashKind::unloaded_image: return through(fault.access, "a pointer into an unloaded image");
    case CrashKind::panic: return "from a panic";
    case CrashKind::fatal_error: return "from a fatal error in Go's runtime";
    case CrashKind::pure_virtual_call: return "from a call of a pure virtual function";
    case CrashKind::terminate: return "from std::terminate";
    case CrashKind::sent:
      // Linux gives 0 for a sender that the process could not see.
      return fault.sender == 0U ? fmt::format("sent from outside its PID namespace ({})", fault.code)
                                : fmt::format("sent by pid {} ({})", fault.sender.value_or(0), fault.code);
    case CrashKind::uncaught_exception:
    case CrashKind::unknown: break;
  }
  if (!exception.empty()) return fmt::format("from an uncaught {}", exception);
  // This is how abort() and raise() send a signal, which for SIGABRT goes without saying.
  if (fault.cause == "SIGABRT" && (fault.sender || fault.code == "SI_TKILL")) return "";
  if (fault.address_or_sender)
    return fmt::format("with {:#x} as either its address or its sender's ID", *fault.address_or_sender);
  if (fault.sender) return "sent by the process itself";
  const std::string_view access = access_in_words(fault.access);
  if (access.empty() || fault.code.empty()) return access.empty() ? fault.code : std::string(access);
  return fmt::format("{} ({})", access, fault.code);
}

std::string describe_fault(const Fault& fault, std::string_view exception = {}) {
  // The address of a throw is only that of the runtime's function that raises it.
  const bool shows_address = fault.address && fault.kind != CrashKind::uncaught_exception;
  std::string line = shows_address ? fmt::format("{} at {:#x}", fault.cause, *fault.address) : fault.cause;
  const std::string detail = detail_of(fault, exception);
  return detail.empty() ? line : line + ", " + detail;
}

Json fault_json(const Fault& fault, std::string_view exception = {}) {
  return {{"cause", fault.cause},
          {"address", fault.address ? json_address(*fault.address) : Json()},
          {"code", json_text_or_null(fault.code)},
          {"detail", json_text_or_null(detail_of(fault, exception))},
          {"kind", json_text_or_null(name_of(fault.kind))},
          {"access", json_text_or_null(name_of(fault.access))},
          {"instruction", json_text_or_null(fault.instruction)},
          {"sender", fault.sender ? Json(*fault.sender) : Json()}};
}

}  // namespace

std::string describe_crash(const Crash& crash) {
  // Windows and Apple's writers have a code for any uncaught exception, which adds nothing to the exception's type.
  const bool has_only_type = !crash.exception.empty() && !crash.cause.starts_with("SIG");
  std::string line = has_only_type ? "an uncaught " + crash.exception : describe_fault(crash, crash.exception);
  if (crash.first_fault) line += ", in the handler of " + describe_fault(*crash.first_fault);
  std::string message = crash.message;
  for (size_t end = message.find('\n'); end != std::string::npos; end = message.find('\n', end))
    message.replace(end, 1, " | ");
  return message.empty() ? line : line + ": " + message;
}

Json crash_json(const std::optional<Crash>& crash) {
  if (!crash) return {};
  Json item = fault_json(*crash, crash->exception);
  item["exception"] = json_text_or_null(crash->exception);
  item["message"] = json_text_or_null(crash->message);
  item["first_fault"] = crash->first_fault ? fault_json(*crash->first_fault) : Json();
  return item;
}

}  // namespace xinspect

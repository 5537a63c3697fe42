// A crash in words and in JSON.
#pragma once

#include "cli/json.h"
#include "inspect/crash.h"

namespace xinspect {

/// One line: "SIGSEGV at 0x0, a write through a null pointer".
std::string describe_crash(const inspect::Crash& crash);

/// Null for no crash.
Json crash_json(const std::optional<inspect::Crash>& crash);

}  // namespace xinspect

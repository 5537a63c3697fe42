// From a dump to the public values of inspect/stack.h.
#pragma once

#include "dumps/dump.h"
#include "inspect/stack.h"

namespace inspect {

/// What the dump itself says: no file is looked for, and the threads have no frames.
Stack outline_of(const Dump& dump);

/// Throws if a named file cannot be read, or the dump has no such thread.
Stack read_stack(Dump dump, std::shared_ptr<SessionState> session, const StackOptions& options);

}  // namespace inspect

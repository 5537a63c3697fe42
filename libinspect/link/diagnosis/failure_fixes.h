// What to do about each cause of a failed link.
#pragma once

#include "link/diagnosis/real_link.h"
#include "link/inputs/link.h"

namespace inspect::link {

/// Each part may be null: a log need not show the command, and its objects need not be here.
struct FixContext {
  const Invocation* invocation = nullptr;
  const Link* link = nullptr;
  /// With it, a fix that can be tried is offered only if the real linker then no longer reports that failure.
  RealLinker* real = nullptr;
};

void add_failure_fixes(const FixContext& context, std::vector<Failure>& failures);

}  // namespace inspect::link

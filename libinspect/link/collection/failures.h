// Why a link fails, other than on the bounds of a table.
#pragma once

#include "link/collection/outcome.h"
#include "link/command/refusal.h"

namespace inspect::link {

struct ExpectedFailures {
  /// Globals that the link needs and nothing defines, and those that are defined twice.
  std::vector<u32> undefined;
  std::vector<u32> duplicates;
  std::vector<Refusal> refusals;

  size_t size() const { return undefined.size() + duplicates.size() + refusals.size(); }
};

ExpectedFailures find_failures(const Collection& collection);

/// Whether find_failures() can tell that a symbol is undefined, which needs every library of the link.
bool knows_every_definition(const Link& link);

}  // namespace inspect::link

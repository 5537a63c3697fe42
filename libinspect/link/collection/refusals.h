#pragma once

#include "link/collection/outcome.h"
#include "link/command/refusal.h"

namespace inspect::link {

/// The options and constructs that this linker refuses and another would take, and the warnings that the command makes
/// errors.
std::vector<Refusal> find_refusals(const Collection& collection);

}  // namespace inspect::link

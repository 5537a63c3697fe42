// The real link and the compilations before it leave out some of a driver's options, which may still fail the command.
#pragma once

#include "link/command/invocation.h"

namespace inspect::link {

/// Throws if the command fails for an option that plan_invocation() may take off: the choice of a linker, or an option
/// that has the driver or a compiler write a file. The command must be the user's own.
void try_dropped_options(const Command& driver);

/// The same for a link that has bitcode, which starts a compiler too.
void try_dropped_options_with_lto(const Command& driver);

}  // namespace inspect::link

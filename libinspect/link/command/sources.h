// A command that both compiles and links is split, so that the model has objects to read.
#pragma once

#include <map>

#include "link/command/invocation.h"
#include "support/process.h"

namespace inspect::link {

/// By the path of each temporary object: the source that it was compiled from.
using SourceNames = std::map<std::string, std::string>;

bool compiles_sources(const Command& command);

/// Compiles each source into `folder`, and puts its object in its place in the command. Throws, with the compiler's
/// first error, if one does not compile.
SourceNames compile_sources(Command& command, const TemporaryFolder& folder);

}  // namespace inspect::link

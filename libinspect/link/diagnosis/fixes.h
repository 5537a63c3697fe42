// A fix is offered only after the model has linked with it and every entry came back.
#pragma once

#include "link/diagnosis/causes.h"

namespace inspect::link {

/// `linker_flags` are as the linker itself takes them.
Fix make_fix(const Command& command, Edits edits, const Words& linker_flags);

/// For each table, the precise fix first. `compiled` is as for load_link().
std::vector<std::vector<Fix>> find_fixes(const Invocation& invocation, const FilePaths& compiled,
                                         const Collection& collection, const std::vector<Finding>& findings);

}  // namespace inspect::link

// What `where-is-dwarf` advises. It belongs to the program, because some of the advice is about the program's flags.
#pragma once

#include "debug_report/report.h"

namespace xinspect {

/// Each is a command or a change to the build, with what it is for. Empty if nothing needs fixing.
std::vector<std::string> fixes_for(const inspect::DebugReport& found, const inspect::SearchOptions& options);

}  // namespace xinspect

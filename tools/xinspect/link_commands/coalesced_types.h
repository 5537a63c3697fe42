#pragma once

#include "cli/subcommand.h"
#include "odr/clashes.h"

namespace xinspect::coalesced_command {

/// Prints the report of `--types`, and returns its status.
Status print_type_report(const inspect::odr::TypeReport& report, bool lists_everything, bool is_json);

}  // namespace xinspect::coalesced_command

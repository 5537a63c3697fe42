#pragma once

#include "cli/subcommand.h"
#include "locate/search.h"

namespace xinspect {

struct LogOptions {
  /// A file, or "-" for standard input.
  std::string path;
  /// Binaries named on the command line, to try before the paths that the log records.
  std::vector<std::string> binaries;
  std::string arch;
  inspect::SearchOptions search;
  bool json = false;
  bool inlines = true;
  bool demangle = true;
};

/// `symbolize --log`: copies the log to the output with its frames named.
Status rewrite_log(const LogOptions& options);

}  // namespace xinspect

#pragma once

#include "cli/parser.h"
#include "locate/search.h"

namespace xinspect {

/// `--debug-dir`, `--debug-file`, `--prefix-map` and `--allow-mismatch`.
class SearchFlags {
 public:
  void declare(Parser& parser);

  /// Throws Error for a malformed mapping, or a debug file that does not exist.
  inspect::SearchOptions options() const;

 private:
  inspect::SearchOptions options_;
  std::vector<std::string> mappings_;
};

/// Prints the warnings that the search has gathered since the last call.
void print_warnings(inspect::Search& search);

}  // namespace xinspect

#pragma once

#include <map>
#include "link/script/patterns.h"
#include "link/script/scanner.h"

namespace inspect::link {

/// What one version exports and hides, or all of them together.
struct VersionNode {
  SymbolList global;
  SymbolList local;

  bool hides(std::string_view symbol) const { return local.find(symbol) > global.find(symbol); }
};

/// A version script or dynamic list. Only what is exported matters here, so its own lists merge every version's.
struct VersionScript : VersionNode {
  /// By name. A symbol that has its version from `.symver` answers to that version's lists alone.
  std::map<std::string, VersionNode, std::less<>> nodes;

  /// Reads versions until the end of the text, or until the `}` that closes a script's VERSION command.
  void read(Scanner& in);
};

}  // namespace inspect::link

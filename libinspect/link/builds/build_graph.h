// What a build makes from what. Paths count from the top of the build folder.
#pragma once

#include <map>
#include <set>

#include "link/text_lists.h"
#include "support/bytes.h"

namespace inspect::link {

/// What a build's log says of the step that last made a target.
struct LastRun {
  /// In nanoseconds. The target reflects its inputs up to then.
  i64 date = 0;
  /// The build has another command for it now.
  bool has_new_command = false;
};

struct BuildGraph {
  /// By target, which may be phony. Inputs that only order the steps are left out.
  std::map<std::string, FilePaths> inputs;
  /// What is built when no target is named. If this is empty, all is.
  Names defaults;
  /// By target. Make keeps no log.
  std::map<std::string, LastRun> last_runs;

  /// Adds the rules of a Makefile that CMake wrote, or of a compiler's file of dependencies.
  void add_make_rules(std::string text);

  /// The defaults, with all that they are made from.
  std::set<std::string_view> default_targets() const;
};

}  // namespace inspect::link

// What a build makes from what. Paths count from the top of the build folder.
#pragma once

#include <map>
#include <set>

#include "link/text_lists.h"

namespace inspect::link {

struct BuildGraph {
  /// By target, which may be phony. Inputs that only order the steps are left out.
  std::map<std::string, FilePaths> inputs;
  /// What is built when no target is named. If this is empty, all is.
  Names defaults;
  /// The targets that were last made by another command than the build has now.
  std::set<std::string> with_new_command;

  /// Adds the rules of a Makefile that CMake wrote, or of a compiler's file of dependencies.
  void add_make_rules(std::string text);

  /// The defaults, with all that they are made from.
  std::set<std::string_view> default_targets() const;
};

}  // namespace inspect::link

// Libraries that are in a link though its command does not name them: those that a dylib re-exports, and those that an
// object asks for.
#pragma once

#include "link/inputs/link.h"
#include "link/inputs/search_paths.h"

namespace inspect::link {

class ImpliedLibraries {
 public:
  ImpliedLibraries(Link& link, const Rules& rules, const SearchPaths& paths)
      : link_(link), rules_(rules), paths_(paths) {}

  /// For the files that were loaded since the last call. A re-exported library that is not found joins
  /// Link::unread_libraries.
  FilePaths find_new();

 private:
  std::string find_named(const NamedLibrary& library) const;

  Link& link_;
  const Rules& rules_;
  const SearchPaths& paths_;
  /// By file.
  std::vector<bool> is_followed_;
  /// Install names, and the names that objects gave.
  std::set<std::string_view> known_names_;
};

}  // namespace inspect::link

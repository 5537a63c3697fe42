// Looks for definitions in the libraries and objects that a link could have named, and did not.
#pragma once

#include <map>
#include <set>

#include "link/inputs/link.h"

namespace inspect::link {

struct Provider {
  std::string path;
  /// What follows `-l`. Empty if the linker would not find it that way.
  std::string library;
};

using SymbolSet = std::set<std::string_view>;

/// Searches the linker's folders and those of the link's own objects, with the user's own before the system's.
std::map<std::string_view, Provider> find_providers(const Link& link, const Linker& linker, SymbolSet wanted);

/// The members of an archive that come before its first object: its symbol index, if it has one, and its long names.
std::string_view tables_of_archive(Bytes archive);

}  // namespace inspect::link

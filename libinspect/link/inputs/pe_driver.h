// What a PE linker does beyond resolving symbols. Objects carry linker options of their own, the entry point depends
// on what the program defines, and 32-bit x86 decorates the names that the command gives.
#pragma once

#include <set>

#include "link/inputs/link.h"
#include "link/inputs/resolver.h"

namespace inspect::link {

class PeDriver {
 public:
  PeDriver(Link& link, const Linker& linker, Resolver& resolver);

  /// Obeys the directives of the objects that were loaded since the last call. Returns the default libraries that
  /// are newly asked for.
  FilePaths follow_directives();

  /// Asks for the entry point, the exports and the symbols that the linker itself uses. Call it once the libraries
  /// are on offer.
  void ask_for_roots();

  /// See Rules::undefined_option_only_extracts. Call it once nothing else needs a member.
  void extract_optional_symbols();

 private:
  void obey(const Options& directives);
  void choose_entry();
  std::string default_entry() const;
  void force(u32 global);
  void force_if_available(const std::string& name);
  /// Whether a loaded object defines the symbol, or an archive offers it.
  bool is_available(u32 global) const;
  bool is_x86() const;
  /// The symbol that a name on the command stands for, which may have an underscore and a calling convention's marks.
  u32 find_decorated(const std::string& name);

  Link& link_;
  Graph& graph_;
  Options& options_;
  const Linker linker_;
  Resolver& resolver_;
  /// By file: whether its directives have been obeyed.
  std::vector<bool> is_followed_;
  /// In lower case, with an extension.
  std::set<std::string> named_libraries_;
  FilePaths new_libraries_;
  SymbolNames new_exports_;
};

/// The symbols that a module-definition (`.def`) file exports, as the objects name them.
SymbolNames read_module_exports(std::string_view text);

}  // namespace inspect::link

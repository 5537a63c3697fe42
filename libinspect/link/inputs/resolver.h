// Chooses a link's inputs as its linker would: which archive members, which definition, which copy of a group.
#pragma once

#include <set>
#include <unordered_map>

#include "link/command/linker.h"
#include "link/inputs/graph.h"

namespace inspect::link {

class Resolver {
 public:
  Resolver(Graph& graph, const Rules& rules) : graph_(graph), rules_(rules) {}

  /// `--wrap`; call this before any file is loaded.
  void wrap(const std::string& name);

  /// Puts a file in the graph, not yet taken, and returns its index.
  u32 add(LinkedFile file);

  /// Takes an object, and every member that it leads to.
  void load(u32 file);
  void load_library(u32 file, bool is_as_needed);

  /// Lets an archive member be taken if it defines a symbol that is wanted.
  void offer(u32 file);

  /// An archive, or a group of them, ends.
  void close_archives();

  /// As `-u` does.
  void want(u32 global);

  /// Every input has been named, so members that were waiting for that can be taken.
  void search_archives();

  /// Lets `target` stand in for `global` if nothing defines that, as a COFF weak external or `/ALTERNATENAME` does.
  void add_alias(u32 global, u32 target) { aliases_.emplace_back(global, target); }

  /// Takes the members that define the targets of the aliases that are still needed.
  void want_alias_targets();

  /// Gives each symbol that is still undefined its alias's definition, or that of its `__imp_` counterpart.
  void bind_aliases();

  /// Gives each undefined `name@version` of ELF the definition that has that version.
  void bind_versioned_references();

  /// Drops what bitcode defined and needed, so that the objects compiled from it can take its place.
  void forget_bitcode();

  u32 loaded_count() const { return loaded_count_; }

  /// An edge that no object holds.
  void add_edge(const Edge& edge) { edges_.push_back(edge); }

  /// Reads the edges of every file that was taken.
  void finish();

 private:
  /// A file that has been taken, and how many of its references have been followed.
  struct Loading {
    u32 file = none;
    std::vector<u32> wanted;
    size_t next = 0;
  };

  /// One file's copy of a COMDAT group.
  struct Copy {
    u32 file = none;
    const Comdat* group = nullptr;
  };

  Loading take(u32 file);
  void choose_groups(u32 file);
  bool displaces(const Copy& later, const Copy& kept) const;
  void drop(const Copy& copy);
  /// Whether a new definition takes the symbol from the one that it has.
  bool overrides(const Global& global, u32 file, u32 atom, Definition definition) const;
  void define(u32 global, u32 file, const FileSymbol& symbol);

  /// `__imp_name` for `name`, and the reverse. `none` if there is no such symbol, or this linker cannot use it.
  u32 import_counterpart(u32 global) const;
  /// The member to take at once for the symbol, if any. One that must wait its turn joins `waiting_`.
  u32 request(u32 global);
  void offer_symbol(u32 file, std::string_view name);
  void offer_sorted_members();
  void take_queued_members();
  bool is_needed(u32 file) const;
  void note_common(u32 global);
  bool gives_value_to_common(u32 file) const;
  /// See Rules::common_search. Returns whether it took a member.
  bool take_values_of_commons();
  void add_library_references(u32 file);
  /// Returns whether any of `deferred_libraries_` had come to be needed.
  bool follow_deferred_libraries();

  Graph& graph_;
  const Rules& rules_;
  std::unordered_map<u32, u32> wrappers_;
  /// By signature.
  std::unordered_map<std::string_view, Copy> kept_copies_;
  std::vector<Edge> edges_;
  /// By file, and then by its own symbol: the global that a reference to that symbol goes to.
  std::vector<std::vector<u32>> globals_by_file_;
  std::vector<std::pair<u32, u32>> aliases_;
  /// Symbols that members have on offer, and members that wait to be taken, in the archives that are open.
  std::vector<u32> offered_;
  std::set<u32> waiting_;
  /// The symbols whose members wait, for a linker that does not take them by their place.
  std::vector<u32> queued_;
  /// Members of the open archive whose symbols are to be offered in the order of its sorted index.
  std::vector<u32> sorted_members_;
  std::set<u32> deferred_libraries_;
  /// For Rules::common_search: the symbols that may still be common, and the members of the open archives.
  std::set<u32> commons_;
  std::vector<u32> open_members_;
  u32 loaded_count_ = 0;
};

}  // namespace inspect::link

// Every input of a link as one graph. Archive members that were never taken are in it too, with no edges.
#pragma once

#include <numeric>
#include <span>
#include <unordered_map>

#include "link/inputs/object_file.h"
#include "support/hash_table.h"
#include "support/mapped_file.h"

namespace inspect::link {

struct LinkedFile {
  /// The file that the command names, which for a member is its archive.
  std::string path;
  std::string member;
  std::shared_ptr<const MappedFile> storage;
  Bytes bytes;
  ObjectPtr object;
  /// Its symbols are not exported.
  bool is_hidden = false;
  /// A shared library that the command names only under `--as-needed`.
  bool is_as_needed = false;
  /// Link-time optimisation made it.
  bool is_from_lto = false;
  /// It did so from several inputs, or there is no telling from which.
  bool is_merged = false;
  /// Its archive's symbol index is sorted by name.
  bool has_sorted_index = false;
  /// Its archive's place in Options::inputs, if the command itself names that.
  u32 input = none;

  u32 first_atom = 0;
  /// How many files were taken before it; `none` if it never was.
  u32 rank = none;

  bool is_loaded() const { return rank != none; }

  /// `path`, or `path(member)`.
  std::string name() const { return member.empty() ? path : path + "(" + member + ")"; }
};

/// A global symbol, after resolution.
struct Global {
  std::string_view name;
  Definition definition = Definition::undefined;
  /// What defines it. For an undefined symbol, `file` is the archive member that could, if any.
  u32 file = none;
  u32 atom = none;
  /// An object or the command names it.
  bool is_mentioned = false;
  /// An object has a reference to it that is not weak.
  bool is_required = false;
  /// As `is_required`, or a shared library or the command needs it: it is worth extracting a member for.
  bool is_wanted = false;
  bool is_hidden = false;
  bool is_function = false;
  /// A shared library of the link defines or needs it.
  bool is_in_library = false;
  /// Its definition is a shared library's, and is weak there.
  bool is_weak_import = false;
  /// The first shared library that needs it, and whether any does so with a reference that is not weak.
  u32 needed_by = none;
  bool is_required_by_library = false;

  bool is_defined_here() const { return definition > Definition::library; }
};

struct Arrow {
  u32 target = none;
  bool is_to_global = false;
  EdgeKind kind = EdgeKind::relocation;
};

class Graph {
 public:
  std::vector<LinkedFile> files;
  std::vector<Atom> atoms;
  std::vector<Global> globals;
  /// Symbols that two objects define, neither weakly.
  std::vector<u32> duplicates;

  void reserve_globals(size_t count);

  /// Adds the symbol if it is new. `name` must outlive the graph.
  u32 intern(std::string_view name);
  /// As intern(), for each of the symbols in turn.
  std::vector<u32> intern_all(std::span<const FileSymbol> symbols);
  /// As intern(), for a name that no input holds.
  u32 intern_copy(const std::string& name);
  /// `none` if there is no such symbol.
  u32 find(std::string_view name) const;

  /// `for_each_edge(take)` gives `take` every edge of the link, with indices that count within the graph. It is called
  /// twice, which costs less than a list of millions of edges.
  template <typename ForEachEdge>
  [[gnu::flatten]] void set_edges(const ForEachEdge& for_each_edge) {
    const auto source_of = [&](const Edge& edge) {
      return edge.from.is_symbol ? globals[edge.from.index].atom : edge.from.index;
    };
    // A counting sort. The counts stand two places on, so that filling leaves each atom's start in its own place.
    first_arrows_.assign(atoms.size() + 2, 0);
    for_each_edge([&](const Edge& edge) {
      if (const u32 source = source_of(edge); source != none) ++first_arrows_[source + 2];
      // A section that is tied to a duplicate goes with it.
      if (edge.kind == EdgeKind::link_order)
        atoms[edge.to.index].traits |= atoms[edge.from.index].traits & trait::duplicate;
    });
    std::partial_sum(first_arrows_.begin(), first_arrows_.end(), first_arrows_.begin());
    arrows_.resize(first_arrows_.back());
    for_each_edge([&](const Edge& edge) {
      const u32 source = source_of(edge);
      if (source != none) arrows_[first_arrows_[source + 1]++] = {edge.to.index, edge.to.is_symbol, edge.kind};
    });
  }

  std::span<const Arrow> arrows_from(u32 atom) const {
    return std::span(arrows_).subspan(first_arrows_[atom], first_arrows_[atom + 1] - first_arrows_[atom]);
  }

  u32 atom_of(Arrow arrow) const { return arrow.is_to_global ? globals[arrow.target].atom : arrow.target; }

  bool has_loaded(ObjectKind kind) const;

  const LinkedFile& file_of(u32 atom) const { return files[atoms[atom].file]; }

  /// A global symbol that the atom defines. Empty if it has only local ones.
  std::string_view global_name_of(u32 atom) const;

  /// Whether the atom is a section of an object, rather than of a library or a table for the linker.
  bool is_section(u32 atom) const { return !atoms[atom].has(trait::bookkeeping | trait::assignment); }

  /// Whether collection has a say about the atom: its file was taken, and no earlier copy replaced it.
  bool is_in_link(u32 atom) const {
    return !atoms[atom].has(trait::bookkeeping | trait::duplicate) && file_of(atom).is_loaded();
  }

 private:
  u32 intern_hashed(std::string_view name, u32 hash);

  /// Indices in `globals`.
  HashTable<u32> global_indices_;
  std::vector<std::shared_ptr<const std::string>> copied_names_;
  std::vector<Arrow> arrows_;
  std::vector<size_t> first_arrows_;
};

}  // namespace inspect::link

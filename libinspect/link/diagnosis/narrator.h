// Puts the marks into words.
#pragma once

#include "link/collection/outcome.h"
#include "link/diagnosis/diagnosis.h"
#include "link/inputs/atom_names.h"

namespace inspect::link {

/// What goes between an atom and the one that keeps it, such as "referred to by".
std::string_view edge_in_words(Reason reason);

class Narrator {
 public:
  Narrator(const Collection& collection, AtomNames& names)
      : collection_(collection), link_(collection.link), graph_(link_.graph), names_(names) {}

  /// With no `why`.
  Subject subject(u32 atom);

  /// A reader of bounds, and the chain that keeps it.
  Subject reader(u32 atom);
  Subject entry(u32 atom, Verdict verdict);

  AtomNames& names() { return names_; }

  /// The user's file that the atom comes from, also where link-time optimisation has merged several.
  std::string file_name(u32 atom);

  /// The bitcode input that defines the symbol. `none` unless there is just one.
  u32 bitcode_origin(std::string_view symbol);

  /// One link of a chain.
  std::string step(u32 atom);
  std::string chain(u32 atom, size_t most_steps);
  std::string why_kept(u32 atom, size_t most_steps);
  std::string why_root(u32 atom) const;
  std::string why_gone(u32 atom, Fate fate);

 private:
  std::string why_collected(u32 atom);
  /// Something that has an edge to the atom, or `none`.
  u32 referrer(u32 atom);

  const Collection& collection_;
  const Link& link_;
  const Graph& graph_;
  AtomNames& names_;
  std::vector<u32> referrers_;
  std::optional<std::unordered_map<std::string_view, u32>> bitcode_origins_;
};

}  // namespace inspect::link

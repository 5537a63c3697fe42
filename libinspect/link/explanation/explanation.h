// Answers to "why is this here?": what keeps a section in the link, what that costs, and what collection removes.
#pragma once

#include <optional>

#include "link/collection/mark.h"
#include "link/text_lists.h"
#include "support/bytes.h"

namespace inspect::link {

struct Collection;
class Narrator;

struct Questions {
  /// Symbols, sections, files and archive members to explain, or patterns for them.
  Globs names;
  bool lists_removed = false;
  /// How many symbols, files and archives to rank by size. None by default.
  size_t most_ranked = 0;
};

/// One step from a thing towards the root that keeps it.
struct Hop {
  enum class Kind {
    edge,
    /// From an archive member: `name` is the symbol that it was taken for, and `file` is what needed that.
    extraction,
    /// To the root, past the rest of a chain that is too long.
    shortcut,
  };

  Kind kind = Kind::edge;
  /// For an edge, how the step before is tied to this one.
  Reason reason = Reason::relocation;
  std::string name;
  std::string file;
};

struct WhyAnswer {
  std::string name;
  std::string file;
  std::string section;
  u64 size = 0;
  bool is_kept = false;
  /// The whole answer, on one line.
  std::string why;
  /// The same in parts: what comes before the chain, the chain, and why its last step is a root.
  std::string verdict;
  std::vector<Hop> chain;
  std::string root;
};

/// Sizes count the sections that are loaded at run time, before strings are merged and without padding.
struct Retention {
  /// As the linker spells it, and as the source does. A section's name if it has no symbol, or many. Empty for a file.
  std::string symbol;
  std::string name;
  std::string section;
  std::string file;
  u64 size = 0;
  /// The bytes that would go if nothing kept it, its own included.
  u64 retained = 0;
};

/// Largest `retained` first.
struct Ranking {
  std::vector<Retention> rows;
  /// How many there are, with those that `rows` leaves out.
  size_t count = 0;
};

struct Sizes {
  Ranking symbols;
  /// Objects and archive members.
  Ranking files;
  Ranking archives;
};

/// Of the sections that are loaded at run time.
struct Totals {
  u64 kept_bytes = 0;
  u64 kept_sections = 0;
  u64 removed_bytes = 0;
  u64 removed_sections = 0;
};

/// A large link has millions, so these point into its graph.
struct RemovedSection {
  std::string name;
  const LinkedFile* file = nullptr;
  std::string_view section;
  u64 size = 0;
};

struct Explanation {
  std::vector<WhyAnswer> answers;
  /// Questions about names that no input has.
  Names unanswered;
  std::vector<RemovedSection> removed;
  /// Present with `removed` or `sizes`.
  std::optional<Totals> totals;
  std::optional<Sizes> sizes;
};

Explanation explain(const Questions& questions, const Collection& collection, Narrator& narrator);

}  // namespace inspect::link

// The inlined calls of one procedure. Each S_INLINESITE holds a small program, its binary annotations, which lists
// the call's runs of code and the inlined function's line for each.
#pragma once

#include <span>

#include "base/arena.h"
#include "base/radix_sort.h"
#include "debuginfo/pdb/records.h"

namespace inspect::pdb {

struct InlineSite;

/// The records inside a procedure or a site, among the symbols of its compiland.
struct Scope {
  u32 offset = 0;
  u32 size = 0;

  static Scope of(const Reader& in) { return {static_cast<u32>(in.offset()), static_cast<u32>(in.remaining())}; }
};

struct InlineRun {
  /// The file is the one in which the inlined function starts.
  static constexpr u32 own_file = ~0U;

  /// Positions count from the procedure's start. The upper half is the part: 0, or the number of its separated code.
  u64 begin = 0;
  u32 size = 0;
  /// For InlineTree::site_of().
  u32 site = 0;
  u32 file = own_file;
  /// From the inlined function's first line; wraps around for a line before it.
  u32 line_offset = 0;
};

/// The calls that were inlined directly into a procedure or a site. Theirs are decoded when a lookup lands in them.
class InlineTree {
 public:
  static u64 position(u32 part, u32 offset) { return u64{part} << 32 | offset; }

  /// `symbols` are the records inside the procedure or site.
  InlineTree(Reader symbols, Arena& arena);

  /// Null if no call has code at `position`.
  const InlineRun* call_at(u64 position) const;
  const InlineSite& site_of(const InlineRun& run) const;

 private:
  /// By start.
  std::span<const InlineRun> runs_;
  const InlineSite* sites_ = nullptr;
  SearchHint hint_;
};

struct InlineSite {
  /// The inlined function, as an index in the IPI stream.
  u32 inlinee = 0;
  Scope scope;
  Memo<InlineTree> inline_tree;
};

inline const InlineSite& InlineTree::site_of(const InlineRun& run) const { return sites_[run.site]; }

}  // namespace inspect::pdb

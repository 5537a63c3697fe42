// One DEBUG_S_LINES subsection: the lines of one function, or of one separated part of it. Inlined code has the line
// of the outermost call here; its own lines are in the inline sites.
#pragma once

#include "base/arena.h"
#include "debuginfo/pdb/records.h"

namespace inspect::pdb {

class LineTable {
 public:
  LineTable() = default;
  explicit LineTable(Bytes subsection);

  Extent extent;

  struct Row {
    /// From the extent's start.
    u32 offset = 0;
    SourceLine line;
  };

  /// Replaces `rows` with its own, in order of offset.
  void read_rows(std::vector<Row>& rows) const;
  /// The same rows, which are read once and kept in `arena`.
  std::span<const Row> rows(Arena& arena) const;

 private:
  Memo<std::span<const Row>> rows_;
  Bytes subsection_;
};

}  // namespace inspect::pdb

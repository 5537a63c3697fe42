// One DEBUG_S_LINES subsection: the lines of one function, or of one separated part of it. Inlined code has the line
// of the outermost call here; its own lines are in the inline sites.
#pragma once

#include <optional>
#include <vector>

#include "base/lazy.h"
#include "pdb/records.h"

namespace inspect::pdb {

class LineTable {
 public:
  explicit LineTable(Reader subsection);

  const Extent& extent() const { return extent_; }

  /// The line at a place that extent() contains.
  std::optional<SourceLine> find(Place place) const;

 private:
  struct Row {
    u32 offset = 0;
    SourceLine line;
  };

  std::vector<Row> read_rows() const;

  Extent extent_;
  bool has_columns_ = false;
  Reader blocks_;
  Lazy<std::vector<Row>> rows_;
};

}  // namespace inspect::pdb

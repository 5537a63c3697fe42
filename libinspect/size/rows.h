// A measurement summed under names, and set beside that of an earlier build.
#pragma once

#include "size/measurement.h"

namespace inspect::size {

struct Row {
  /// One name for each grouping. Bytes with no owner have their section's name in square brackets.
  std::vector<std::string> path;
  bool is_attributed = true;
  Sizes sizes;
  Sizes base;
  /// The object that most of its bytes are from, if that is known.
  std::string object;

  const std::string& name() const { return path.back(); }
};

inline i64 change(u64 now, u64 before) { return static_cast<i64>(now - before); }

struct RowOptions {
  std::vector<Grouping> groupings;
  bool demangles = true;
  /// What rows are ranked by first.
  u64 Sizes::* measure = &Sizes::memory;
};

/// Largest first. With a `base`, which may be null, those that changed most come first, and each function's clones and
/// cold parts are one row.
std::vector<Row> tabulate(const Measurement& now, const Measurement* base, const RowOptions& options);

}  // namespace inspect::size

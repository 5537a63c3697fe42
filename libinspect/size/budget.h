// Limits on a build's totals and regions, for a CI job to hold it to.
#pragma once

#include "size/layout.h"

namespace inspect::size {

struct Totals {
  Sizes sizes;
  ClassicTotals classic;
  std::vector<RegionUse> regions;
  /// A map does not say how large the file is.
  bool has_file_size = true;

  /// Null if there is none.
  const RegionUse* region(std::string_view name) const;
};

struct Budget {
  enum class Kind : u8 { bytes, growth, percent };

  std::string name;
  Kind kind = Kind::bytes;
  u64 amount = 0;
};

/// Reads `flash=64K`, `ram=+512` or `FLASH=90%`. Throws if it is none of those.
Budget parse_budget(std::string_view text);

struct BudgetCheck {
  std::string name;
  bool is_region = false;
  bool is_growth = false;
  u64 limit = 0;
  /// The bytes used, or those gained since the base.
  i64 used = 0;

  bool is_broken() const { return used > 0 && static_cast<u64>(used) > limit; }
};

/// A name that is both a total's and a region's gives two checks. `base` may be null. Throws if nothing has the name,
/// since a budget that checks nothing must not pass.
std::vector<BudgetCheck> check_budget(const Budget& budget, const Totals& now, const Totals* base);

}  // namespace inspect::size

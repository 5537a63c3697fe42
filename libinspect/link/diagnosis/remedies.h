// The changes that a fix is made of. Each is made to all of a link's tables at once, so that the number of trials does
// not grow with the number of tables.
#pragma once

#include <array>
#include <map>
#include <set>

#include "link/diagnosis/causes.h"
#include "link/diagnosis/member_remedies.h"

namespace inspect::link {

/// How to tell the user to make a change.
struct Step {
  /// By table. A table that is not here does not need the change.
  std::map<std::string, Edits> edits;
  /// If appending these linker arguments makes the change.
  Words flags;
  /// The tables whose edits have C or C++ entries marked `retain`.
  std::set<std::string> retaining;
};

/// Ways to keep entries from collection, in the order in which they are offered. KEEP is first, since it works with
/// every compiler and for entries yet to be written.
enum class Keeping {
  script_keep,
  retain,
  no_op_relocation,
  no_dead_strip,
  bounds_switch,
  by_symbol,
  no_collection,
  weak_bounds,
};

inline constexpr std::array all_keepings{Keeping::script_keep,   Keeping::retain,        Keeping::no_op_relocation,
                                         Keeping::no_dead_strip, Keeping::bounds_switch, Keeping::by_symbol,
                                         Keeping::no_collection, Keeping::weak_bounds};

/// Changes `options` for the members that `before` loses. Nothing if this way cannot take them all.
std::optional<Step> extract_members(Extracting way, const Collection& before, Options& options);

/// Corrects what no root could make up for: a section's name, its place in a script, or its bounds.
Step repair(const Collection& before, const std::vector<Finding>& findings, Link& link);

/// Changes `link`, a copy of `before`'s, for the entries that `before` collects. Nothing if this way does not apply.
std::optional<Step> keep_entries(Keeping way, const Collection& before, Link& link);

}  // namespace inspect::link

// Whether an object whose code is the binary's was compiled again after the link. An edit such as a new comment moves
// lines and leaves the code alone, so only dates can show it. Copying changes an object's date too, but it edits no
// source, and it dates the binary along with the rest.
#pragma once

#include <functional>

#include "debuginfo/stabs/debug_map.h"
#include "locate/search.h"

namespace inspect {

/// Whether its date is after the binary's, and is not the one that the map records.
bool is_dated_after_link(const Binary& object, const stabs::MapObject& listed, const Binary& image);

/// What the dates of the map's other objects say.
struct SiblingDates {
  /// One is no newer than the binary.
  bool has_older = false;
  /// One still has the date that the map records, or a source from before that, so the build tree is no copy.
  bool is_original_tree = false;
};

SiblingDates read_sibling_dates(const stabs::DebugMap& map, const Binary& image);

/// The evidence that it was compiled again, to follow its name. Empty if there is none.
std::string why_recompiled(const Binary& object, const stabs::MapObject& listed, const Binary& image,
                           const std::function<SiblingDates()>& siblings);

}  // namespace inspect

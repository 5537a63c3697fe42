#pragma once

#include <optional>
#include <tuple>

#include "debuginfo/index/provenance.h"
#include "locate/search.h"

namespace inspect {

struct FoundIndex {
  /// The search keeps it open.
  const Binary* file = nullptr;
  index::Provenance provenance;
  /// The debug info that it was made from is here too.
  bool has_source_at_hand = false;
};

/// The index that may answer for the search's binary: the binary itself, the file that the user named, or the most
/// complete one in the stores and on the servers. There is none if debug info at hand differs from what the index was
/// made from. Only the places where an index was found go on record.
std::optional<FoundIndex> find_index(Search& search);

/// Orders the indexes of one build by how much they can answer.
using Completeness = std::tuple<int, bool, int>;
Completeness completeness_of(const index::Provenance& provenance);

/// "made from /build/app.debug (dwarf)", and the like.
std::string describe_origin(const index::Provenance& provenance);

}  // namespace inspect

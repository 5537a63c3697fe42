// What a table's report has besides its entries and its fixes.
#pragma once

#include "link/diagnosis/causes.h"

namespace inspect::link {

/// What the list of entries does not show.
std::vector<Note> notes_on(const Collection& collection, size_t table, const Finding& finding);

/// For each table, what the other linkers would do with the inputs that this one chose.
std::vector<std::vector<PeerOutcome>> compare_linkers(const Collection& collection);

}  // namespace inspect::link

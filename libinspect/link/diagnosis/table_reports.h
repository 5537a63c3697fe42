#pragma once

#include "link/diagnosis/narrator.h"

namespace inspect::link {

/// Adds a report on each table that is worth one, in the light of the diagnosis's verdict. Returns the index of each
/// report's table. `compiled` is as for load_link(), and `most_kept` as in Request.
std::vector<size_t> report_tables(const Invocation& invocation, const FilePaths& compiled, const Collection& collection,
                                  Narrator& narrator, size_t most_kept, Diagnosis& diagnosis);

}  // namespace inspect::link

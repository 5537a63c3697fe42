#pragma once

#include "link/diagnosis/narrator.h"

namespace inspect::link {

/// Adds a report on each table that is worth one, in the light of the diagnosis's verdict. Returns the index of each
/// report's table. `compiled` is as for load_link().
std::vector<size_t> report_tables(const Invocation& invocation, const Words& compiled, const Collection& collection,
                                  Narrator& narrator, Diagnosis& diagnosis);

}  // namespace inspect::link

#pragma once

#include "link/collection/outcome.h"
#include "link/diagnosis/narrator.h"
#include "link/explanation/explanation.h"

namespace inspect::link {

/// The `most` symbols, files and archives that each keep the most bytes alive.
Sizes rank_sizes(const Collection& collection, Narrator& narrator, size_t most);

}  // namespace inspect::link

#pragma once

#include "link/coalescing/input.h"
#include "link/coalescing/report.h"

namespace inspect::coalescing {

/// Each fills in the link's symbols, and adds to its problems.
void resolve_statically(std::span<const Input* const> inputs, bool whole_archives, Link& link, Problems& damage);
void resolve_dynamically(std::span<const Input* const> images, Link& link);

}  // namespace inspect::coalescing

#pragma once

#include <memory>

#include "base/line_source.h"
#include "dwarf/surroundings.h"

namespace inspect::dwarf {

/// Lookups in the DWARF of `sections`, which must outlive the source. Its reasons start with `file_name`.
std::unique_ptr<LineSource> open_source(std::string file_name, const DebugSections& sections,
                                        std::unique_ptr<const Surroundings> surroundings);

}  // namespace inspect::dwarf

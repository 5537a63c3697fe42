#include "symbolize/sources.h"

namespace inspect {

std::unique_ptr<LineSource> open_debug_map_source(const Module& /*module*/) { return nullptr; }

}  // namespace inspect

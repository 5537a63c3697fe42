#include "symbolize/sources.h"

namespace inspect {

std::unique_ptr<LineSource> open_dwarf_source(const Module& /*module*/) { return nullptr; }
std::unique_ptr<LineSource> open_object_dwarf_source(const Binary& /*object*/) { return nullptr; }

}  // namespace inspect

#include "symbolize/sources.h"

namespace inspect {

std::unique_ptr<LineSource> open_pclntab_source(const Module& /*module*/) { return nullptr; }

}  // namespace inspect

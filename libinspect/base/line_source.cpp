#include "base/line_source.h"

namespace inspect {

std::string_view name_of(SourceKind kind) {
  switch (kind) {
    case SourceKind::dwarf: return "dwarf";
    case SourceKind::debug_map: return "debug-map";
    case SourceKind::pdb: return "pdb";
    case SourceKind::stabs: return "stabs";
    case SourceKind::pclntab: return "pclntab";
    case SourceKind::symbols: return "symbols";
    case SourceKind::none: break;
  }
  return {};
}

}  // namespace inspect

#pragma once

#include <optional>

#include "formats/coff/file.h"

namespace inspect::coff {

/// It has a name or an ordinal.
struct Import {
  std::string_view name;
  std::optional<u16> ordinal;
};

struct ImportedLibrary {
  std::string_view name;
  /// It is loaded at the first call into it.
  bool is_delayed = false;
  std::vector<Import> imports;
};

/// The import table, and then the delay-load table.
std::vector<ImportedLibrary> read_imports(const File& file);

}  // namespace inspect::coff

// The MEMORY command of a linker script, which is the one part whose addresses can be worked out without a link.
#pragma once

#include <optional>

#include "link/text_lists.h"
#include "support/bytes.h"

namespace inspect::link {

struct MemoryRegion {
  std::string name;
  u64 origin = 0;
  u64 length = 0;
  /// Only a map fills this, from the region's attributes.
  bool is_writable = false;
};

/// The value of a symbol that the script reads and has not set, such as one from `--defsym`.
using SymbolValues = std::function<std::optional<u64>(std::string_view name)>;

/// `read` supplies the files that the script includes. `symbols` is null if the link's symbols are not known.
/// Throws an Error with the file and line of a region whose place cannot be worked out.
std::vector<MemoryRegion> read_memory_regions(std::string_view text, std::string_view file, const TextSource& read,
                                              const SymbolValues& symbols);

}  // namespace inspect::link

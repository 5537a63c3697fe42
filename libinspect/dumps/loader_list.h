// The list of libraries that the dynamic loader keeps for debuggers: `r_debug` and its chain of `link_map`.
#pragma once

#include <string_view>

#include "unwind/memory.h"

namespace inspect {

struct LoaderEntry {
  u64 slide = 0;
  /// Empty for the executable, and if the dump lacks the text.
  std::string_view path;
  u64 dynamic_address = 0;
};

/// Where `r_debug` is, by the DT_DEBUG entry of the executable's dynamic table.
std::optional<u64> loader_record_in_table(const unwind::Memory& memory, u64 dynamic_address);

/// For a dump that lacks the headers that say where the dynamic table is. This searches the executable's first data
/// for a DT_DEBUG entry that leads to a record with the loader's address. `executable` is an address at its start.
std::optional<u64> search_for_loader_record(const unwind::Memory& memory, u64 executable, u64 loader);

/// The executable comes first.
std::vector<LoaderEntry> read_loader_list(const unwind::Memory& memory, u64 record);

/// Text that ends with a NUL, as far as a path can reach. Empty if the dump lacks it.
std::string_view path_at(const unwind::Memory& memory, u64 address);

}  // namespace inspect

#pragma once

#include "object/binary.h"

namespace inspect::size {

/// Bytes of a file that are in no section.
struct FileTable {
  /// In square brackets. Tables of one name are counted together.
  std::string name;
  u64 offset = 0;
  u64 size = 0;
  // Only for the segments of an ELF file that has lost its section table.
  u64 address = 0;
  u64 memory_size = 0;
  bool is_writable = false;
};

/// Headers, and the tables that Mach-O and PE keep outside their sections. Damage is added to `problems`.
std::vector<FileTable> file_tables(const Binary& binary, Problems& problems);

}  // namespace inspect::size

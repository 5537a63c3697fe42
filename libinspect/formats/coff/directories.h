// The tables of a PE image that name it and its functions.
#pragma once

#include <optional>

#include "formats/coff/file.h"

namespace inspect::coff {

struct Export {
  std::string_view name;
  u32 rva = 0;
  u32 ordinal = 0;
  /// Such as `NTDLL.RtlAllocateHeap`, or empty.
  std::string_view forwarded_to;
};

/// Those with a name, and then those that have only an ordinal.
std::vector<Export> read_all_exports(const File& file);

/// What the DLL calls itself. Empty if it exports nothing.
std::string_view read_export_name(const File& file);

/// Exports that have a name and are not forwarded to another DLL.
std::vector<Export> read_exports(const File& file);

struct UnwindRange {
  u32 begin = 0;
  u32 end = 0;
  /// Where the function starts. MSVC describes one function in several chained ranges.
  u32 entry = 0;
};

/// `.pdata`, for x64, ARM and ARM64. Leaf functions have no entry.
std::vector<UnwindRange> read_unwind_ranges(const File& file);

/// The CodeView record that names the image's PDB.
struct PdbReference {
  /// 16 bytes as stored: the first three fields are little-endian.
  Bytes guid;
  u32 age = 0;
  std::string_view path;
};

std::optional<PdbReference> read_pdb_reference(const File& file);

/// A .NET assembly with no native source. C++/CLI's mixed images have some, and an ordinary PDB for it.
bool is_wholly_managed(const File& file);

}  // namespace inspect::coff

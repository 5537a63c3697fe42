// `embed` and `export --format dsym`: one output for all the slices of a Mach-O file. Each function throws, and writes
// nothing, unless every slice can be done.
#pragma once

#include "shipping/image_copy.h"
#include "shipping/whole_dwarf.h"

namespace inspect::shipping {

struct SliceResult {
  WholeDwarf dwarf;
  /// The bytes of its sections, unpacked.
  u64 dwarf_size = 0;
  SignatureFate signature = SignatureFate::none;
};

using Slices = std::span<const std::unique_ptr<Module>>;

/// Writes a copy of the file with plain DWARF inside it, once that has been read back.
std::vector<SliceResult> embed_dwarf(Slices slices, const GatherOptions& options, const std::string& path);

/// Writes the bundle, or renews the one that is there.
std::vector<SliceResult> export_dsym(Slices slices, const GatherOptions& options, const std::string& path);

}  // namespace inspect::shipping

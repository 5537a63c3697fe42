// All of a Mach-O image's DWARF in one file: its own, a dSYM that lacks nothing, or what dsymutil gathers.
#pragma once

#include "debug_report/coverage.h"
#include "shipping/dsymutil.h"

namespace inspect::shipping {

struct GatherOptions {
  /// See run_dsymutil().
  std::string dsymutil;
  /// Goes on without the objects that cannot be used.
  bool allow_partial = false;
  unsigned threads = 1;
};

enum class DwarfOrigin { image, dsym, objects };

struct WholeDwarf : Gathered {
  DwarfOrigin origin = DwarfOrigin::image;
  /// How many objects were gathered.
  u64 object_count = 0;
  Coverage coverage;
};

/// Throws if there is none, or if that of an object of the debug map would be left out. The search takes the warnings.
WholeDwarf whole_dwarf_of(const Module& module, const GatherOptions& options);

}  // namespace inspect::shipping

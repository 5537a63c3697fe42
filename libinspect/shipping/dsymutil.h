// Gathers a debug map's DWARF with dsymutil, which is shown a copy of the image whose map names the objects where our
// search found them. That keeps what its YAML maps lose: Swift modules and mergeable libraries.
#pragma once

#include <map>

#include "locate/debug_map_objects.h"
#include "shipping/macho_writer.h"

namespace inspect::shipping {

struct Gathered {
  /// The dSYM's Mach-O file, in memory.
  BinaryPtr file;
  /// The other files under its `Contents/Resources`, such as Swift's interfaces.
  std::map<std::string, Buffer> resources;
  /// What dsymutil printed.
  std::vector<std::string> remarks;
};

/// Uses the objects for which `is_wanted` is set. An empty `program` means the newest dsymutil in the first folder on
/// PATH that has one.
Gathered run_dsymutil(const std::string& program, const Binary& image, const DebugMapObjects& objects,
                      const std::vector<bool>& is_wanted);

}  // namespace inspect::shipping

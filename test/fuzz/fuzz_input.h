// What the targets for binaries share: an input opened from memory, and a pass over all that a reader offers.
#pragma once

#include "object/linkage.h"
#include "object/open.h"
#include "object/section_storage.h"

namespace inspect::fuzz {

/// Nothing if the input is unreadable. Its path is in a folder that does not exist, so no other file is found.
inline std::vector<BinaryPtr> open_input(Bytes bytes) {
  std::vector<BinaryPtr> binaries;
  ignoring_damage([&] {
    binaries = open_all(MappedFile::from_memory("/nonexistent/input", {bytes.begin(), bytes.end()})).binaries;
  });
  return binaries;
}

inline void read_everything(const Binary& binary) {
  for (const Section& section : binary.sections()) ignoring_damage([&] { binary.contents(section); });
  ignoring_damage([&] {
    for (const Symbol& symbol : binary.symbols()) symbol.unprefixed_name();
  });
  ignoring_damage([&] { binary.function_bounds(); });
  ignoring_damage([&] { read_linkage(binary); });
  ignoring_damage([&] { read_imports(binary); });
  ignoring_damage([&] { read_exports(binary); });
  read_section_storage(binary);
  for (const auto& section : binary.debug_sections().all()) ignoring_damage([&] { section->bytes(); });
}

}  // namespace inspect::fuzz

#include "link/coalescing/definitions.h"

#include <array>

namespace inspect::coalescing {

std::string_view name_of(Rule rule) {
  constexpr std::array names{"strong",        "weak", "common",    "coalesced-section", "group",  "linkonce",
                             "no-duplicates", "any",  "same-size", "exact-match",       "largest"};
  return names[static_cast<size_t>(rule)];
}

Definitions read_definitions(const Binary& binary) {
  if (binary.macho() != nullptr) return read_macho_definitions(*binary.macho());
  if (binary.elf() != nullptr) return read_elf_definitions(*binary.elf());
  return binary.format() == Format::coff ? read_coff_definitions(*binary.coff()) : Definitions();
}

}  // namespace inspect::coalescing

#include "locate/dwarf_homes.h"

namespace inspect {

const Binary* DwarfHomes::main() const {
  return main_.get([&]() -> const Binary* {
    const Binary& binary = search_.binary();
    const bool found = binary.has_dwarf();
    search_.record({.path = binary.name(), .status = found ? HomeStatus::found : HomeStatus::missing});
    return found ? &binary : nullptr;
  });
}

const Binary& DwarfHomes::supplementary() const { fail("part of the debug info is in a dwz file"); }

bool DwarfHomes::needs_supplementary() const { return false; }

const Binary& DwarfHomes::split_file(const dwarf::SplitReference& unit) const {
  fail("part of the debug info is in {}", unit.name);
}

std::vector<const Binary*> DwarfHomes::symbol_holders() const { return {}; }

}  // namespace inspect

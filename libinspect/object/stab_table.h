// A binary's stabs, wherever its format keeps them.
#pragma once

#include "debuginfo/stabs/outline.h"
#include "formats/macho/symbols.h"
#include "object/binary.h"

namespace inspect {

stabs::Dialect stab_dialect(const Binary& binary);

[[gnu::always_inline]] inline stabs::Stab as_stab(const macho::Symbol& symbol) {
  return {.name_onwards = symbol.name_onwards,
          .value = symbol.value,
          .description = symbol.description,
          .type = symbol.type,
          .other = symbol.section};
}

/// Visits each stab in order. Throws at damage, after visiting the stabs before it.
void visit_stabs(const Binary& binary, const stabs::Visitor& visit);

/// The tree of a binary's stabs, with each block checked against its symbols.
stabs::Outline outline_stabs(const Binary& binary, std::span<const stabs::Stab> entries);

}  // namespace inspect

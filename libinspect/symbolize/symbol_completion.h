// What the symbol table adds to an answer about code.
#pragma once

#include "base/line_source.h"
#include "symbolize/aliases.h"

namespace inspect {

/// Names the outermost frame, adding one if there is none.
void name_from_symbols(const SymbolIndex& symbols, ImageAddress address, Answer& answer);

/// Replaces a short name with the mangled one of a symbol at the function's start. Folded code has several symbols,
/// so it must be the function's own.
void complete_name(const SymbolIndex& symbols, Answer& answer);

/// Lists the other functions that start where the answer's does. `source` gave the answer, and is null for symbols.
void add_folded(const SymbolIndex& symbols, const AliasFinder& aliases, const LineSource* source, Answer& answer);

}  // namespace inspect

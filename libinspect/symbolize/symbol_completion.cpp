#include "symbolize/symbol_completion.h"

#include "demangle/demangle.h"
#include "symbolize/symbol_names.h"

namespace inspect {

void name_from_symbols(const SymbolIndex& symbols, ImageAddress address, Answer& answer) {
  const SymbolIndex::Match match = symbols.covering(address);
  if (!match) return;
  if (answer.frames.empty()) {
    answer.source = SourceKind::symbols;
    answer.frames.emplace_back();
  }
  answer.frames.back().function = match.symbol->unprefixed_name();
  answer.start = ImageAddress{match.symbol->address};
}

void complete_name(const SymbolIndex& symbols, Answer& answer) {
  if (!answer.start || answer.frames.empty()) return;
  Frame& outermost = answer.frames.back();
  const std::span<const Symbol* const> candidates = symbols.starting_at(*answer.start);
  for (const Symbol* symbol : candidates) {
    const std::string_view name = symbol->unprefixed_name();
    if (!looks_mangled(name) || (candidates.size() > 1 && !is_symbol_for(name, outermost.function))) continue;
    outermost.plain_name = std::exchange(outermost.function, name);
    return;
  }
}

void add_folded(const SymbolIndex& symbols, const LineSource* source, Answer& answer) {
  if (!answer.start || answer.frames.empty() || !answer.folded.empty()) return;
  const std::span<const Symbol* const> candidates = symbols.starting_at(*answer.start);
  if (candidates.size() < 2) return;
  for (const Symbol* symbol : candidates) {
    if (symbol->kind != SymbolKind::function) continue;
    const std::string_view name = symbol->unprefixed_name();
    const bool is_repeat = !answer.folded.empty() && is_same_function(name, answer.folded.back());
    if (is_repeat || is_same_function(name, answer.frames.back().function)) continue;
    // Aliases are a habit of C. Telling one from a folded function takes a pass over all of the debug info.
    if (source == nullptr || looks_mangled(name) || source->defines_function(name)) answer.folded.push_back(name);
  }
}

}  // namespace inspect

#include "symbolize/symbol_completion.h"

#include <algorithm>
#include <utility>

#include "demangle/demangle.h"
#include "symbolize/symbol_names.h"

namespace inspect {

namespace {

/// Why a line that came with no function cannot be shown beside this symbol's name. Empty if it can.
Reason misfit(const SymbolIndex& symbols, const Symbol& symbol, Answer::RowWithoutFunction row) {
  if (symbol.kind != SymbolKind::function) return {};
  if (row.start.value < symbol.address) return {ReasonCode::no_line, "the line table has no row in this function"};
  const auto is_another = [&](const Symbol* other) {
    return other->kind == SymbolKind::function && !is_same_function(other->name(), symbol.name());
  };
  if (!row.may_be_folded || std::ranges::none_of(symbols.starting_at({symbol.address}), is_another)) return {};
  return {ReasonCode::ambiguous_address,
          "several functions share this code, and the debug info does not say whose the lines are"};
}

/// The functions whose symbols the linker left at the code that it kept.
void add_folded_symbols(const SymbolIndex& symbols, const AliasFinder& aliases, const LineSource* source,
                        Answer& answer) {
  const std::span<const Symbol* const> candidates = symbols.starting_at(*answer.start);
  if (candidates.size() < 2) return;
  for (const Symbol* symbol : candidates) {
    if (symbol->kind != SymbolKind::function) continue;
    const std::string_view name = symbol->unprefixed_name();
    const bool is_repeat = !answer.folded.empty() && is_same_function(name, answer.folded.back());
    if (is_repeat || is_same_function(name, answer.frames.back().function)) continue;
    if (!aliases.is_alias(*symbol, answer.frames.back(), source)) answer.folded.push_back(name);
  }
}

/// The functions whose symbols the linker moved to thunks. Only debug info tells a thunk from a tail call.
void add_folded_thunks(const SymbolIndex& symbols, const LineSource& source, Answer& answer) {
  for (auto [jump, end] = symbols.trailing_jumps().equal_range(answer.start->value); jump != end; ++jump) {
    const Symbol& symbol = *jump->second;
    Answer at_jump;
    source.find_code({{symbol.address}}, at_jump);
    if (at_jump.frames.empty() && !is_same_function(symbol.unprefixed_name(), answer.frames.back().function))
      answer.folded.push_back(symbol.unprefixed_name());
  }
}

}  // namespace

void name_from_symbols(const SymbolIndex& symbols, ImageAddress address, Answer& answer) {
  const SymbolIndex::Match match = symbols.covering(address);
  if (!match) return;
  if (const Reason why =
          answer.row_without_function ? misfit(symbols, *match.symbol, *answer.row_without_function) : Reason()) {
    answer.frames.clear();
    answer.reason = why;
  }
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
  std::string_view full;
  for (const Symbol* symbol : symbols.starting_at(*answer.start)) {
    const std::string_view name = symbol->unprefixed_name();
    if (!looks_mangled(name) || !is_symbol_for(name, outermost.function)) continue;
    if (full.empty()) full = name;
    if (!is_same_function(name, full)) return;  // as with Apple::get and Zebra::get
  }
  if (!full.empty()) outermost.plain_name = std::exchange(outermost.function, full);
}

void add_folded(const SymbolIndex& symbols, const AliasFinder& aliases, const LineSource* source, Answer& answer) {
  if (!answer.start || answer.frames.empty() || !answer.folded.empty()) return;
  add_folded_symbols(symbols, aliases, source, answer);
  if (source != nullptr) add_folded_thunks(symbols, *source, answer);
}

}  // namespace inspect

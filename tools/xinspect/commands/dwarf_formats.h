// How `xinspect dwarf` shows what it found. Text is whole lines, already safe for a terminal; JSON is one object.
#pragma once

#include "deep/deep.h"

namespace xinspect::dwarf_command {

std::string unit_text(const inspect::deep::UnitSummary& unit, std::span<const inspect::deep::Row> rows,
                      std::span<const inspect::deep::Scope> scopes);
std::string unit_json(const inspect::deep::UnitSummary& unit, std::span<const inspect::deep::Row> rows,
                      std::span<const inspect::deep::Scope> scopes);

std::string totals_text(const inspect::deep::Verification& totals);
std::string totals_json(const inspect::deep::Verification& totals);

}  // namespace xinspect::dwarf_command

// Why a symbol is undefined, though something in or near the link defines it or nearly does.
#pragma once

#include "link/collection/outcome.h"
#include "link/diagnosis/failure.h"

namespace inspect::link {

struct UndefinedSymbol {
  Failure* failure = nullptr;
  /// As the objects spell it.
  std::string_view name;
  /// `none` if the model has no such symbol.
  u32 global = none;
  /// Only sections that collection drops, or would drop, refer to it.
  bool is_only_in_dead_code = false;
  /// Or only this function does, which nothing calls and which shares its section with others.
  std::string_view unused_function;
};

void explain_undefined_symbols(const Collection& collection, const std::vector<UndefinedSymbol>& symbols);

}  // namespace inspect::link

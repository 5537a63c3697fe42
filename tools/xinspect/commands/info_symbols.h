// The three lists of names that `info` gives: symbols, imports and exports.
#pragma once

#include "cli/json.h"
#include "object/binary.h"

namespace xinspect::info_command {

struct NameOptions {
  bool demangles = false;
  /// "name", "address" or "size". Empty keeps the file's order.
  std::string order;
  /// A name must match one of these, if there are any.
  std::vector<std::string> filters;
};

Json symbols_json(const inspect::Binary& binary, const NameOptions& options);
Json imports_json(const inspect::Binary& binary, const NameOptions& options);
Json exports_json(const inspect::Binary& binary, const NameOptions& options);

void print_symbols(const inspect::Binary& binary, const NameOptions& options);
void print_imports(const inspect::Binary& binary, const NameOptions& options);
void print_exports(const inspect::Binary& binary, const NameOptions& options);

}  // namespace xinspect::info_command

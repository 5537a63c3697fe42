// A link as it stands just before collection: inputs chosen, symbols resolved, scripts applied.
#pragma once

#include "link/command/invocation.h"
#include "link/inputs/input_file.h"
#include "link/script/script.h"

namespace inspect::link {

struct Link {
  Options options;
  Script script;
  Graph graph;
  /// What `--dynamic-list`, `--export-dynamic-symbol` and `-exported_symbol` name.
  SymbolList exported;
  /// Symbols that the command or a script asks for, apart from the entry.
  std::vector<u32> forced_symbols;
  /// What `/EXPORT` and `.def` files name.
  std::vector<u32> named_exports;
  /// Libraries that the link may take symbols from, and that were not found: Windows' own, where its linker is only
  /// modelled, and those that a dylib re-exports.
  FilePaths unread_libraries;
  /// Objects and libraries of another architecture, which Apple's linkers pass over with a warning.
  std::vector<LinkedFile> ignored_files;
  std::shared_ptr<InputCache> inputs;
  bool has_libraries = false;
  bool has_llvm_bitcode = false;
  bool has_gcc_bitcode = false;
  /// Why the model cannot be trusted with this link.
  Gaps gaps;

  Format format() const { return options.format; }
  const std::string& entry() const;

  /// The output section that the atom goes to. One that no script places keeps its name, up to any `$` in COFF.
  std::string_view output_of(u32 atom) const;
};

/// `compiled` names the objects that link-time optimisation made of the bitcode inputs, if they are known.
/// `inputs` may be those of an earlier link with the same linker and target.
Link load_link(const Invocation& invocation, const FilePaths& compiled = {},
               std::shared_ptr<InputCache> inputs = nullptr);

}  // namespace inspect::link

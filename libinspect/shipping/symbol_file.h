// Writes Breakpad's symbol files (`.sym`), from whichever line source and unwind info a module has.
#pragma once

#include <functional>

#include "symbolize/module.h"

namespace inspect::shipping {

/// The name under which Breakpad's clients list the image and its servers file it: that of a PE file's PDB, an ELF
/// library's soname, or else the file's own.
std::string symbol_file_name(const Binary& binary);

struct SymbolFileSummary {
  /// As the MODULE record has it.
  std::string id;
  u64 functions = 0;
  u64 lines = 0;
  u64 inlined_calls = 0;
  u64 public_symbols = 0;
  u64 stack_records = 0;
  /// The first sign that the debug info is damaged, if there is one.
  std::string damage;
};

/// Unpacks the module's DWARF on several threads. The first lookup would do it on one.
void unpack_dwarf(const Module& module, unsigned threads);

/// Gives `sink` the file's text, in order. It is the same for any number of threads. No index is read.
SymbolFileSummary write_symbol_file(const Module& module, std::string_view name, unsigned threads,
                                    const std::function<void(Bytes)>& sink);

}  // namespace inspect::shipping

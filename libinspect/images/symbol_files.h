#pragma once

#include "symbolize/module.h"

namespace inspect {

/// The source file of each local ELF symbol, which GNU's and LLVM's symbolizers show where there is no line.
class SymbolFiles {
 public:
  explicit SymbolFiles(const Module& module) : module_(module) {}

  /// Empty unless the symbol that starts there is local and has one file.
  std::string_view file_of(ImageAddress start) const;

 private:
  using Entry = std::pair<u64, std::string_view>;

  std::vector<Entry> read() const;

  const Module& module_;
  Lazy<std::vector<Entry>> files_;
};

}  // namespace inspect

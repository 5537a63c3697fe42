// GNU's symbol versions, such as the GLIBC_2.14 of `memcpy@GLIBC_2.14`.
#pragma once

#include <map>

#include "formats/elf/dynamic.h"

namespace inspect::elf {

struct Version {
  /// Empty for a symbol that has no version.
  std::string_view name;
  /// The library that must define it. Empty if this file does.
  std::string_view library;
  /// Only programs that were linked to this version get it, as `name@VERSION` shows beside `name@@VERSION`.
  bool is_hidden = false;
};

class SymbolVersions {
 public:
  SymbolVersions(const File& file, const DynamicTable& dynamic);

  /// Those that the file defines and those that it needs, by their number.
  const std::map<u16, Version>& all() const { return versions_; }

  /// For the dynamic symbol at `index`.
  Version of_symbol(u64 index) const;

 private:
  void read_definitions(Reader table);
  void read_needs(Reader table);
  std::string_view string_at(u32 offset) const { return until_nul(table_tail(strings_, offset)); }

  Bytes strings_;
  Reader numbers_;
  std::map<u16, Version> versions_;
};

}  // namespace inspect::elf

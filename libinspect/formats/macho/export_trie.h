#pragma once

#include <string>

#include "formats/macho/file.h"

namespace inspect::macho {

struct Export {
  std::string name;
  /// From the Mach-O header, unless it is absolute.
  u64 offset = 0;
  bool is_absolute = false;
  bool is_weak = false;
  /// For a re-export: its library, counted from 1, and its name there if that differs.
  u64 library = 0;
  std::string_view original_name;
};

/// What dyld can bind to, which stripping leaves as it is. Nothing if the image is too old to have a trie.
std::optional<std::vector<Export>> read_export_trie(const File& file);

}  // namespace inspect::macho

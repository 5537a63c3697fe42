// The map that a linker writes under `-Map` or `-map`: where it put each piece of each object.
#pragma once

#include <memory>

#include "link/script/memory.h"
#include "support/error.h"

namespace inspect::link {

/// Its text is borrowed from `text`.
struct LinkerMap {
  /// gold writes GNU ld's layout, and mold writes lld's.
  enum class Layout : u8 { gnu, lld, ld64 };

  struct Symbol {
    /// GNU ld and lld demangle it unless they are told not to.
    std::string_view name;
    u64 address = 0;
    /// 0 if the map does not say.
    u64 size = 0;
  };

  /// An input section, or a Mach-O atom.
  struct Piece {
    /// Empty for an atom.
    std::string_view section;
    /// `x.o` or `lib.a(x.o)`. Empty for what the linker made.
    std::string_view object;
    u64 address = 0;
    u64 size = 0;
    std::vector<Symbol> symbols;
  };

  struct Section {
    /// Mach-O's is `__TEXT,__text`.
    std::string name;
    u64 address = 0;
    u64 load_address = 0;
    u64 size = 0;
    std::vector<Piece> pieces;
  };

  /// Why an archive member was linked. Only GNU ld and gold record it.
  struct Extraction {
    std::string_view member;
    /// Empty if the command line asked for the symbol, or for the whole archive.
    std::string_view referrer;
    /// `--whole-archive` if that is the reason.
    std::string_view symbol;
  };

  std::string path;
  std::shared_ptr<const std::string> text;
  Layout layout = Layout::gnu;
  /// Only GNU ld records them.
  std::vector<MemoryRegion> regions;
  std::vector<Section> sections;
  std::vector<Extraction> extractions;
  Problems problems;
};

/// Nothing if the text is no map. Lines that mean nothing are passed over.
std::optional<LinkerMap> parse_linker_map(std::string text, std::string path);

/// As above, for a file that may be compressed or in UTF-16. Throws, naming the file, if it cannot be read.
std::optional<LinkerMap> read_linker_map(const std::string& path);

/// `lib.a` for `lib.a(x.o)`. Empty for a plain object.
std::string_view archive_of(std::string_view object);

}  // namespace inspect::link

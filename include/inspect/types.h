// The kinds of address, file, symbol and debug info. Later releases add values at the end of each enumeration.
#pragma once

#include <cstdint>
#include <string_view>

#include "inspect/export.h"

namespace inspect {

// Most wrong answers start with a number taken for another kind of address, so each kind is its own type.

/// What `nm` and a disassembler print.
struct FileAddress {
  std::uint64_t value = 0;
};

/// An address in a running process that loaded the image `slide` bytes above its own addresses.
struct RuntimeAddress {
  std::uint64_t value = 0;
  std::uint64_t slide = 0;
};

/// A distance from the image base: an RVA, or a crash report's image offset.
struct ImageOffset {
  std::uint64_t value = 0;
};

/// A distance from the start of a section. A Mach-O section may be written `segment,section`. No name means
/// the first section that has code or a variable that far in, which is how GNU addr2line reads an object file.
struct SectionOffset {
  std::string_view section;
  std::uint64_t value = 0;
};

/// `breakpad` and `index` are files of symbols that stand in for a binary.
enum class Format { elf, macho, pe, coff, pdb, breakpad, index };
enum class FileKind { object, executable, library, debug_info, import_stub, core, other };

enum class SymbolKind : std::uint8_t {
  function,
  data,
  thread_data,
  /// Has a place and no stated type, as in hand-written assembly.
  untyped,
  /// Names a section, a file, a kind of instruction (`$x`) or an assembler's label: never a function or variable.
  marker,
  absolute,
  common,
  undefined,
};
enum class Binding : std::uint8_t { local, weak, global };

/// The kind of debug info that an answer comes from.
enum class SourceKind { none, dwarf, debug_map, pdb, stabs, pclntab, symbols, breakpad };

/// What shows that the file which named a frame is of the build that ran.
enum class Match : std::uint8_t {
  /// Their identities are equal, or the caller chose the file and asked about its own addresses.
  proven,
  /// Nothing shows it, and nothing speaks against it.
  unverified,
  /// Something speaks against it.
  doubtful,
};

/// These give the spelling in JSON, such as "mach-o" or "debug-map". It is empty for `SourceKind::none`.
INSPECT_API std::string_view name_of(Format format);
INSPECT_API std::string_view name_of(FileKind kind);
INSPECT_API std::string_view name_of(SymbolKind kind);
INSPECT_API std::string_view name_of(Binding binding);
INSPECT_API std::string_view name_of(SourceKind kind);
INSPECT_API std::string_view name_of(Match match);

}  // namespace inspect

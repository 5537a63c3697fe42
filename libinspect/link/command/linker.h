// Which linker is modelled. What differs between object formats goes by format(), and all else by rules().
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "inspect/types.h"
#include "link/command/rules.h"

namespace inspect::link {

/// Each port of a linker counts as one, since they share little more than a name.
enum class Family { lld, bfd, gold, mold, ld64, ld64_lld, lld_link, msvc, lld_mingw, bfd_mingw };

struct Linker {
  Family family = Family::lld;
  /// 100 times the major number, plus the minor. gold goes by the binutils that it came with.
  unsigned version = 0;

  /// That of the objects which it takes: `elf`, `macho` or `coff`.
  Format format() const;
  /// Whether its options are spelt as link.exe's are.
  bool has_microsoft_options() const { return family == Family::lld_link || family == Family::msvc; }

  /// As linker_named() takes it: "lld", "bfd".
  std::string_view id() const;
  /// "lld 22", "GNU ld 2.40".
  std::string describe() const;
  Rules rules() const;

  /// The other linkers that take the same command, each at the newest version measured.
  std::vector<Linker> peers() const;

  /// For COFF, the port of this linker that takes link.exe's options or else MinGW's. Itself if there is none.
  Linker ported_to(Format format, bool has_microsoft_options) const;
};

/// "ELF", "Mach-O" or "COFF".
std::string_view title_of(Format format);

/// "lld", "ld.gold" or "bfd-2.35". Throws, listing the choices, on any other name.
Linker linker_named(std::string_view name);

/// What a program that cannot be asked is taken for, by its name and the format that it links.
Linker linker_from_program(std::string_view program, Format format);

/// From what a linker that takes objects of `format` prints for `--version` or `-v`.
std::optional<Linker> linker_from_banner(std::string_view banner, Format format);

}  // namespace inspect::link

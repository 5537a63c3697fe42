// An ELF image as the loader left it, read from the page of its headers that most dumps keep.
#pragma once

#include "dumps/dump.h"
#include "formats/elf/notes.h"

namespace inspect {

class LoadedElf {
 public:
  /// The smallest that any processor has.
  static constexpr u64 page_size = 4096;

  /// Nothing unless the dump holds the headers of an executable or library at `base`.
  static std::optional<LoadedElf> at(const unwind::Memory& memory, u64 base);

  const elf::File& headers() const { return headers_; }
  /// How far above its own addresses it is.
  u64 slide() const { return slide_; }
  AddressRange range() const { return range_; }

  std::optional<u64> dynamic_address() const;

  /// None also if the dump lacks the note.
  Identity build_id(const unwind::Memory& memory) const;
  /// The JSON text in which a distribution names the image's package, or nothing.
  std::string_view package_note(const unwind::Memory& memory) const;

 private:
  LoadedElf(elf::File headers, u64 base);

  std::vector<elf::Note> notes(const unwind::Memory& memory) const;

  elf::File headers_;
  u64 slide_ = 0;
  AddressRange range_;
};

/// As LoadedElf::package_note().
std::string_view package_note_of(const elf::File& file);

/// From the page of an ELF file's first loaded segment to the end of its last, at the file's own addresses.
AddressRange loaded_extent(const elf::File& file);

}  // namespace inspect

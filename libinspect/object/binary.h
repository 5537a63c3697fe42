// The format-neutral view of one file, slice or archive member. Callers may go below it for what it leaves out.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/address.h"
#include "base/arch.h"
#include "base/debug_section.h"
#include "base/range_index.h"
#include "object/identity.h"
#include "object/section_finder.h"
#include "support/lazy.h"
#include "support/mapped_file.h"

namespace inspect {

namespace elf {
class File;
}
namespace macho {
class File;
}
namespace coff {
class File;
}

struct Section {
  std::string_view name;
  /// Mach-O only.
  std::string_view segment;
  /// The image address. ELF and COFF objects record 0 for every section, so theirs are laid out one after another.
  u64 address = 0;
  /// What the file records.
  u64 file_address = 0;
  u64 size = 0;
  bool is_loaded = false;
  bool is_code = false;

  AddressRange range() const { return {address, address + size}; }
};

struct Segment {
  std::string name;
  u64 address = 0;
  u64 size = 0;
  /// "r-x" and the like.
  std::string permissions;
};

struct Symbol {
  static constexpr u32 no_section = ~0U;

  std::string_view name_onwards;
  /// The image address, with no Thumb bit.
  u64 address = 0;
  /// 0 if the file does not say.
  u64 size = 0;
  /// An index in Binary::sections().
  u32 section = no_section;
  SymbolKind kind = SymbolKind::untyped;
  Binding binding = Binding::local;
  /// Mach-O and 32-bit Windows put an underscore before each C name.
  bool may_have_prefix = false;

  /// As the linker spells it.
  std::string_view name() const { return until_nul(name_onwards); }

  /// Without the platform's underscore.
  std::string_view unprefixed_name() const {
    return name().substr(may_have_prefix && name_onwards.starts_with('_') ? 1 : 0);
  }
};

/// Code that an unwind table or a list of function starts assigns to one function.
struct FunctionBounds {
  u64 begin = 0;
  /// Equal to `begin` if only the start is known.
  u64 end = 0;
  /// Where the function starts, if this is one of its later pieces; otherwise `begin`.
  u64 entry = 0;
};

/// Where a binary's bytes are.
struct Origin {
  std::shared_ptr<const MappedFile> file;
  Bytes bytes;
  /// The file that was opened, which for a member is its archive.
  std::string path;
  /// Empty unless this is an archive member.
  std::string member;
  /// A member's date in its archive; otherwise the file's.
  i64 modified = 0;
  /// The architecture that a universal file lists it under, if it came from one.
  Arch slice;

  /// `path`, or `path(member)`.
  std::string name() const { return member.empty() ? path : path + "(" + member + ")"; }
};

/// Immutable, and safe to use from several threads. Methods that read on demand throw Error on damage.
class Binary {
 public:
  virtual ~Binary() = default;

  const Origin& origin() const { return origin_; }
  const std::string& path() const { return origin_.path; }
  std::string name() const { return origin_.name(); }

  Format format() const { return format_; }
  /// For an index, the format of the file that it was made from; otherwise format().
  virtual Format image_format() const { return format_; }
  FileKind kind() const { return kind_; }
  const Arch& arch() const { return arch_; }
  bool is_64() const { return is_64_; }
  ByteOrder order() const { return order_; }
  const Identity& identity() const { return identity_; }

  /// A .NET assembly, whose debug info describes bytecode and not addresses.
  bool is_managed() const { return is_managed_; }

  /// "Mach-O arm64 executable".
  std::string describe() const;

  /// Damage met while opening; what could be read is still here.
  const Problems& problems() const { return problems_; }

  /// Where the header is loaded: PE's ImageBase, Mach-O's __TEXT, ELF's first segment.
  u64 image_base() const { return image_base_; }

  /// In the order of the format reader's own list, so ELF's starts with the null section.
  const std::vector<Section>& sections() const { return sections_; }
  const std::vector<Segment>& segments() const { return segments_; }
  const Section* find_section(std::string_view name) const;

  const SectionFinder& section_finder() const;

  /// The loaded section that holds the address, or null.
  const Section* section_at(ImageAddress address) const;

  struct SectionsAt {
    const Section* section = nullptr;
    /// Another of the same kind that holds the address too, as in firmware with overlays.
    const Section* overlay = nullptr;
  };
  SectionsAt sections_at(ImageAddress address) const;

  /// The lowest address above this one at which a loaded section starts or ends.
  u64 next_section_boundary(ImageAddress address) const;

  /// One of sections(), as stored. Empty for zero-filled data, and for the code of a debug file.
  virtual Bytes contents(const Section& section) const = 0;

  /// The symbol table without stabs, and the exports where they add to it.
  const std::vector<Symbol>& symbols() const;

  virtual std::vector<FunctionBounds> function_bounds() const = 0;

  /// DWARF's sections under their ELF names.
  const DebugSections& debug_sections() const;
  bool has_dwarf() const;

  // The reader of the binary's own format; null for the others.
  virtual const elf::File* elf() const { return nullptr; }
  virtual const macho::File* macho() const { return nullptr; }
  virtual const coff::File* coff() const { return nullptr; }

 protected:
  explicit Binary(Origin origin) : origin_(std::move(origin)) {}

  virtual std::vector<Symbol> read_symbols() const = 0;
  virtual void add_debug_sections(DebugSections& sections) const = 0;

  /// Gives each loaded section of an object its own addresses.
  void lay_out_sections();

  // Each format's constructor fills these.
  Format format_ = Format::elf;
  FileKind kind_ = FileKind::other;
  Arch arch_;
  bool is_64_ = false;
  ByteOrder order_ = ByteOrder::little;
  Identity identity_;
  bool is_managed_ = false;
  u64 image_base_ = 0;
  std::vector<Section> sections_;
  std::vector<Segment> segments_;
  Problems problems_;

 private:
  const RangeIndex<const Section*>& loaded_sections() const;

  Origin origin_;
  Lazy<RangeIndex<const Section*>> loaded_sections_;
  Lazy<std::unique_ptr<SectionFinder>> section_finder_;
  Lazy<std::vector<Symbol>> symbols_;
  Lazy<DebugSections> debug_sections_;
};

using BinaryPtr = std::shared_ptr<const Binary>;

/// Whether the file holds instructions. A debug file keeps only the headers of their sections.
bool has_code(const Binary& binary);

}  // namespace inspect

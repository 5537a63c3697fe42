// A PE32 or PE32+ image, a COFF object (bigobj too), or the short stub that an import library holds for each import.
#pragma once

#include <vector>

#include "base/arch.h"
#include "base/reader.h"
#include "formats/coff/constants.h"
#include "support/error.h"

namespace inspect::coff {

enum class Layout { image, object, big_object, import_stub };

struct Header {
  Layout layout = Layout::object;
  bool is_64 = false;
  u16 machine = 0;
  u16 characteristics = 0;
  u32 timestamp = 0;
  u64 image_base = 0;
  u32 image_size = 0;
  u32 entry_rva = 0;
  /// The oldest Windows that will load the image.
  u16 subsystem_major = 0;
  u16 subsystem_minor = 0;
  /// The bytes up to the end of the section table.
  u64 headers_size = 0;
  u32 symbols_offset = 0;
  u32 symbol_count = 0;

  u64 symbol_size() const { return layout == Layout::big_object ? 20 : 18; }
};

struct Section {
  std::string_view name;
  u32 rva = 0;
  /// In memory. An image's stored size is rounded up to the file alignment, or falls short for zero-filled data.
  u32 size = 0;
  u32 offset = 0;
  u32 stored_size = 0;
  u32 relocations_offset = 0;
  u16 relocation_count = 0;
  u32 flags = 0;

  bool is_code() const { return (flags & (scn::code | scn::execute)) != 0; }
};

struct Directory {
  u32 rva = 0;
  u32 size = 0;
};

class File {
 public:
  static bool matches(Bytes bytes);

  /// Throws only if the headers are unreadable. A damaged table is left out and noted in problems().
  explicit File(Bytes bytes);

  Bytes bytes() const { return bytes_; }
  const Header& header() const { return header_; }
  const Problems& problems() const { return problems_; }
  bool is_image() const { return header_.layout == Layout::image; }

  /// In file order. A symbol's section number is an index here plus one.
  const std::vector<Section>& sections() const { return sections_; }

  /// One of `coff::directory`; zero if absent.
  Directory directory(unsigned index) const { return index < directories_.size() ? directories_[index] : Directory(); }

  /// The string table, its size field included.
  Bytes strings() const { return strings_; }

  Bytes contents(const Section& section) const;

  /// A reader from `rva` to the end of its section. Throws if no section stores that address.
  Reader reader_at(u32 rva, const char* place) const;

 private:
  u32 read_file_header(Reader& in);
  u32 read_anonymous_header(Reader& in);
  void read_optional_header(Reader in);
  void read_strings();
  void read_sections(Reader in, u32 count);
  std::string_view long_name(std::string_view field) const;

  Bytes bytes_;
  Header header_;
  Bytes strings_;
  std::vector<Section> sections_;
  std::vector<Directory> directories_;
  Problems problems_;
};

/// A machine that is not known is named by its number.
Arch arch_of(u16 machine);

}  // namespace inspect::coff

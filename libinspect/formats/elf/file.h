// An ELF file of either class and byte order, with every record widened to one native form.
#pragma once

#include <vector>

#include "base/reader.h"
#include "formats/elf/constants.h"
#include "support/error.h"

namespace inspect::elf {

struct Header {
  bool is_64 = false;
  ByteOrder order = ByteOrder::little;
  u8 os_abi = 0;
  u16 type = 0;
  u16 machine = 0;
  u64 entry = 0;
  u32 flags = 0;
  /// Where the program header table and the section table start.
  u64 segments_offset = 0;
  u64 sections_offset = 0;
};

struct Section {
  std::string_view name;
  u32 type = 0;
  u64 flags = 0;
  u64 address = 0;
  u64 offset = 0;
  u64 size = 0;
  u32 link = 0;
  u32 info = 0;
  u64 alignment = 0;
  u64 entry_size = 0;
};

struct Segment {
  u32 type = 0;
  u32 flags = 0;
  u64 offset = 0;
  u64 address = 0;
  u64 file_size = 0;
  u64 memory_size = 0;
  /// Where firmware stores the bytes that its start-up code copies to `address`.
  u64 physical_address = 0;
};

class File {
 public:
  static bool matches(Bytes bytes);

  /// Throws only if the file header is unreadable. A damaged table is left out and noted in problems().
  explicit File(Bytes bytes);

  Bytes bytes() const { return bytes_; }
  const Header& header() const { return header_; }
  const Problems& problems() const { return problems_; }

  /// By section number, so the first is the null section. Empty if the file has no section table.
  const std::vector<Section>& sections() const { return sections_; }
  const std::vector<Segment>& segments() const { return segments_; }

  /// Throws if there is no such section.
  const Section& section(u64 index) const;
  const Section* find_section(std::string_view name) const;
  const Section* find_section_of_type(u32 type) const;
  const Segment* find_segment(u32 type) const;

  /// The bytes as stored; none for SHT_NOBITS.
  Bytes contents(const Section& section) const;
  Bytes contents(const Segment& segment) const;

  /// From `address` to the end of the stored part of its segment. Empty if no segment holds it.
  Bytes loaded_bytes_from(u64 address) const;

  Reader reader(Bytes bytes, const char* place) const { return {bytes, header_.order, place}; }

 private:
  Section read_section_header(Reader record, u32& name_offset) const;
  void read_sections(u64 offset, u64 record_size, u64 count, u32 names_index);
  void read_segments(u64 offset, u64 record_size, u64 count);

  Bytes bytes_;
  Header header_;
  std::vector<Section> sections_;
  std::vector<Segment> segments_;
  Problems problems_;
};

}  // namespace inspect::elf

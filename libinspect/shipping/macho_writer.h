// The records that every Mach-O writer here needs, in the width and byte order of the file that is being written.
#pragma once

#include <string>
#include <vector>

#include "formats/macho/file.h"

namespace inspect::shipping {

using Buffer = std::vector<u8>;

/// The larger of the page sizes of Apple's processors.
inline constexpr u64 macho_page_size = 0x4000;

class RecordWriter {
 public:
  RecordWriter(Buffer& out, ByteOrder order, bool is_64) : out_(out), order_(order), is_64_(is_64) {}
  RecordWriter(Buffer& out, const macho::Header& header) : RecordWriter(out, header.order, header.is_64) {}

  void add(Bytes bytes) { out_.insert(out_.end(), bytes.begin(), bytes.end()); }
  void add_u32(u64 value) { add_number(value, 4); }
  void add_word(u64 value) { add_number(value, is_64_ ? 8 : 4); }
  void add_name(std::string_view name);
  void pad_to(u64 alignment) { out_.resize(align_up(out_.size(), alignment)); }

  /// These throw if the field is outside the bytes so far, or the value is too large for it.
  void set(u64 offset, u64 value, unsigned size);
  void set_u32(u64 offset, u64 value) { set(offset, value, 4); }
  void set_word(u64 offset, u64 value) { set(offset, value, is_64_ ? 8 : 4); }

 private:
  void add_number(u64 value, unsigned size);

  Buffer& out_;
  ByteOrder order_;
  bool is_64_;
};

/// Where things are in the records whose size depends on the width.
struct RecordLayout {
  explicit RecordLayout(const macho::Header& header) : word(header.is_64 ? 8 : 4) {}

  u64 word;
  u64 header_size = 24 + word;
  u64 segment_size = 40 + 4 * word;
  u64 section_size = 56 + 3 * word;
  u64 symbol_size = 8 + word;
  u64 segment_address = 24;
  u64 segment_memory_size = 24 + word;
  u64 segment_offset = 24 + 2 * word;
  u64 segment_file_size = 24 + 3 * word;
  u64 section_offset = 32 + 2 * word;
};

/// A section of `__DWARF`, unpacked.
struct DwarfSection {
  std::string name;
  Buffer unpacked;
  Bytes stored;

  Bytes bytes() const { return stored.empty() ? Bytes(unpacked) : stored; }
};

/// Those of a dSYM or a linked image, under their plain names. They borrow from `file`.
std::vector<DwarfSection> read_dwarf_sections(const macho::File& file);

u64 total_size(std::span<const DwarfSection> sections);

/// The command for `sections`, which lie one after another from the segment's offset and from `first_address`.
Buffer dwarf_segment_command(const macho::Header& header, const macho::Segment& segment, u64 first_address,
                             std::span<const DwarfSection> sections);

/// The name in a segment's command. Empty for any other command.
std::string_view segment_name(const macho::File& file, const macho::LoadCommand& command);

/// The header of `file`, with another type and other commands.
Buffer header_with_commands(const macho::File& file, u32 file_type, std::span<const Buffer> commands);

/// A universal file of these Mach-O files.
Buffer join_slices(std::span<const Buffer> slices);

}  // namespace inspect::shipping

#include "formats/elf/file.h"

#include <algorithm>

namespace inspect::elf {
namespace {

/// In a 16-bit count or index: the real value is in the null section's header.
constexpr u32 extended = 0xffff;

template <typename Record, typename Key>
const Record* find_by(const std::vector<Record>& records, Key Record::* field, Key key) {
  const auto found = std::ranges::find(records, key, field);
  return found == records.end() ? nullptr : &*found;
}

}  // namespace

bool File::matches(Bytes bytes) { return as_text(bytes).starts_with("\177ELF"); }

File::File(Bytes bytes) : bytes_(bytes) {
  const Bytes identification = slice(bytes, 0, 16, "the ELF header");
  const u8 file_class = identification[4];
  const u8 encoding = identification[5];
  if (file_class != 1 && file_class != 2) fail("the ELF header has the unknown class {}", file_class);
  if (encoding != 1 && encoding != 2) fail("the ELF header has the unknown byte order {}", encoding);
  header_.is_64 = file_class == 2;
  header_.order = encoding == 1 ? ByteOrder::little : ByteOrder::big;
  header_.os_abi = identification[7];

  Reader in = reader(bytes, "ELF header").at(16);
  header_.type = in.read_u16();
  header_.machine = in.read_u16();
  in.skip(4);  // e_version
  header_.entry = in.read_word(header_.is_64);
  const u64 segments_offset = header_.segments_offset = in.read_word(header_.is_64);
  const u64 sections_offset = header_.sections_offset = in.read_word(header_.is_64);
  header_.flags = in.read_u32();
  in.skip(2);  // e_ehsize
  const u16 segment_size = in.read_u16();
  u32 segment_count = in.read_u16();
  const u16 section_size = in.read_u16();
  const u16 section_count = in.read_u16();
  const u16 names_index = in.read_u16();

  if (sections_offset != 0) {
    attempt(problems_, [&] { read_sections(sections_offset, section_size, section_count, names_index); });
  }
  if (segment_count == extended && !sections_.empty()) segment_count = sections_[0].info;
  if (segments_offset != 0 && segment_count != 0) {
    attempt(problems_, [&] { read_segments(segments_offset, segment_size, segment_count); });
  }
}

Section File::read_section_header(Reader record, u32& name_offset) const {
  Section section;
  name_offset = record.read_u32();
  section.type = record.read_u32();
  section.flags = record.read_word(header_.is_64);
  section.address = record.read_word(header_.is_64);
  section.offset = record.read_word(header_.is_64);
  section.size = record.read_word(header_.is_64);
  section.link = record.read_u32();
  section.info = record.read_u32();
  section.alignment = record.read_word(header_.is_64);
  section.entry_size = record.read_word(header_.is_64);
  return section;
}

void File::read_sections(u64 offset, u64 record_size, u64 count, u32 names_index) {
  Reader table = reader(bytes_, "section table").at(offset);
  if (record_size < (header_.is_64 ? 64U : 40U)) table.fail_here("its entries are too small");
  u32 name_offset = 0;
  const Section null_section = read_section_header(table, name_offset);
  if (count == 0) count = null_section.size;
  if (names_index == extended) names_index = null_section.link;
  table = table.take_records(count, record_size);

  Bytes names;
  if (names_index != 0) {
    attempt(problems_, [&] {
      const Section holder = read_section_header(table.at(offset + names_index * record_size), name_offset);
      names = slice(bytes_, holder.offset, holder.size, "the table of section names");
    });
  }
  sections_.reserve(count);
  while (!table.at_end()) {
    sections_.push_back(read_section_header(table.take(record_size), name_offset));
    sections_.back().name = until_nul(table_tail(names, name_offset));
  }
}

void File::read_segments(u64 offset, u64 record_size, u64 count) {
  Reader table = reader(bytes_, "program header table").at(offset);
  if (record_size < (header_.is_64 ? 56U : 32U)) table.fail_here("its entries are too small");
  // A core keeps a larger count at its very end, which may be cut off or not yet unpacked. Its table then ends where
  // the first segment's bytes start.
  const bool is_count_lost = count == extended && sections_.empty();
  u64 end = ~u64{0};
  if (is_count_lost) count = table.remaining() / record_size;
  for (table = table.take_records(count, record_size); !table.at_end() && table.offset() + record_size <= end;) {
    Reader record = table.take(record_size);
    Segment& segment = segments_.emplace_back();
    segment.type = record.read_u32();
    if (header_.is_64) segment.flags = record.read_u32();
    segment.offset = record.read_word(header_.is_64);
    segment.address = record.read_word(header_.is_64);
    segment.physical_address = record.read_word(header_.is_64);
    segment.file_size = record.read_word(header_.is_64);
    segment.memory_size = record.read_word(header_.is_64);
    if (!header_.is_64) segment.flags = record.read_u32();
    if (is_count_lost && segment.file_size != 0) end = std::min(end, segment.offset);
  }
}

const Section& File::section(u64 index) const {
  if (index >= sections_.size()) fail("a link names section {}, but there are only {}", index, sections_.size());
  return sections_[index];
}

const Section* File::find_section(std::string_view name) const { return find_by(sections_, &Section::name, name); }

const Section* File::find_section_of_type(u32 type) const { return find_by(sections_, &Section::type, type); }

const Segment* File::find_segment(u32 type) const { return find_by(segments_, &Segment::type, type); }

Bytes File::contents(const Section& section) const {
  if (section.type == sht::nobits || section.type == sht::null || section.size == 0) return {};
  return slice(bytes_, section.offset, section.size, section.name.empty() ? "a section" : section.name);
}

Bytes File::contents(const Segment& segment) const {
  return segment.file_size == 0 ? Bytes() : slice(bytes_, segment.offset, segment.file_size, "a segment");
}

Bytes File::loaded_bytes_from(u64 address) const {
  for (const Segment& segment : segments_) {
    const u64 distance = address - segment.address;
    if (segment.type != pt::load || distance >= segment.file_size) continue;
    if (!fits(segment.offset, distance, bytes_.size())) break;
    const Bytes rest = bytes_.subspan(segment.offset + distance);
    return rest.first(std::min<u64>(rest.size(), segment.file_size - distance));
  }
  return {};
}

}  // namespace inspect::elf

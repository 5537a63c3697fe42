#include "shipping/macho_writer.h"

#include <algorithm>
#include <bit>

#include "object/debug_pieces.h"

namespace inspect::shipping {
namespace {

constexpr size_t macho_name_size = 16;

/// Go's linker packs Apple's tables too, and the `z` that it adds may push a letter off the end of a name.
std::string plain_section_name(std::string_view packed) {
  if (const std::optional<std::string> name = dwarf_section_name(packed))
    return ("__" + name->substr(1)).substr(0, macho_name_size);
  return packed == "__zapple_namespa" ? "__apple_namespac" : "__" + std::string(packed.substr(3));
}

}  // namespace

void RecordWriter::add_name(std::string_view name) {
  const size_t start = out_.size();
  add(as_bytes(name));
  out_.resize(start + macho_name_size);
}

void RecordWriter::add_number(u64 value, unsigned size) {
  out_.resize(out_.size() + size);
  set(out_.size() - size, value, size);
}

void RecordWriter::set(u64 offset, u64 value, unsigned size) {
  if (!fits(offset, size, out_.size())) fail("a record is too short for its fields");
  if (size < 8 && value >> 8 * size != 0)
    fail(ReasonCode::over_limit, "{:#x} does not fit a field of Mach-O, whose offsets end at 4 GiB", value);
  RelocatedField(out_, offset, size, order_).set(value);
}

std::vector<DwarfSection> read_dwarf_sections(const macho::File& file) {
  std::vector<DwarfSection> sections;
  u64 stored_size = 0;
  for (const macho::Section& section : file.sections()) {
    const Bytes stored = section.segment == "__DWARF" ? file.contents(section) : Bytes();
    if (stored.empty()) continue;
    stored_size += stored.size();
    if (stored_size > file.bytes().size()) fail("the sections of __DWARF overlap");
    if (!section.name.starts_with("__z")) {
      sections.push_back({.name = std::string(section.name), .stored = stored});
      continue;
    }
    const DebugSection::Piece piece = stored_piece("__zdebug_", stored);
    DwarfSection& plain = sections.emplace_back(DwarfSection{.name = plain_section_name(section.name)});
    with_context(section.name, [&] {
      if (piece.compression == Compression::none) fail("it lacks the header of a packed section");
      check_unpacked_size(piece.compression, piece.stored, piece.size);
      plain.unpacked.resize(piece.size);
      unpack(piece.compression, piece.stored, plain.unpacked);
    });
  }
  return sections;
}

u64 total_size(std::span<const DwarfSection> sections) {
  u64 size = 0;
  for (const DwarfSection& section : sections) size += section.bytes().size();
  return size;
}

Buffer dwarf_segment_command(const macho::Header& header, const macho::Segment& segment, u64 first_address,
                             std::span<const DwarfSection> sections) {
  const RecordLayout layout(header);
  Buffer command;
  RecordWriter out(command, header);
  out.add_u32(header.is_64 ? macho::lc::segment_64 : macho::lc::segment);
  out.add_u32(layout.segment_size + sections.size() * layout.section_size);
  out.add_name("__DWARF");
  for (const u64 field : {segment.address, segment.memory_size, segment.offset, segment.file_size}) out.add_word(field);
  out.add_u32(segment.max_protection);
  out.add_u32(segment.initial_protection);
  out.add_u32(sections.size());
  out.add_u32(0);  // flags
  u64 position = 0;
  for (const DwarfSection& section : sections) {
    const size_t start = command.size();
    out.add_name(section.name);
    out.add_name("__DWARF");
    out.add_word(first_address + position);
    out.add_word(section.bytes().size());
    out.add_u32(segment.offset + position);
    command.resize(command.size() + 12);  // The alignment and the relocations.
    out.add_u32(macho::s_attr::debug);
    command.resize(start + layout.section_size);
    position += section.bytes().size();
  }
  return command;
}

std::string_view segment_name(const macho::File& file, const macho::LoadCommand& command) {
  if (command.type != macho::lc::segment && command.type != macho::lc::segment_64) return {};
  if ((command.type == macho::lc::segment_64) != file.header().is_64) fail("a segment has another width than the file");
  return file.reader(command.bytes, "segment").at(8).read_padded_string(macho_name_size);
}

Buffer header_with_commands(const macho::File& file, u32 file_type, std::span<const Buffer> commands) {
  const u64 header_size = RecordLayout(file.header()).header_size;
  Buffer head;
  RecordWriter out(head, file.header());
  out.add(file.bytes().first(header_size));
  for (const Buffer& command : commands) out.add(command);
  out.set_u32(12, file_type);
  out.set_u32(16, commands.size());
  out.set_u32(20, head.size() - header_size);
  return head;
}

Buffer join_slices(std::span<const Buffer> slices) {
  u64 size = macho_page_size;
  for (const Buffer& slice : slices) size = align_up(size, macho_page_size) + slice.size();
  const bool is_64 = size >> 32 != 0;
  Buffer file;
  file.reserve(size);
  RecordWriter out(file, ByteOrder::big, is_64);
  out.add_u32(is_64 ? 0xcafebabf : 0xcafebabe);
  out.add_u32(slices.size());
  u64 offset = macho_page_size;
  for (const Buffer& slice : slices) {
    const macho::Header header = macho::File(slice).header();
    out.add_u32(header.cpu_type);
    out.add_u32(header.cpu_subtype);
    out.add_word(offset);
    out.add_word(slice.size());
    out.add_u32(std::countr_zero(macho_page_size));
    if (is_64) out.add_u32(0);
    offset = align_up(offset + slice.size(), macho_page_size);
  }
  for (const Buffer& slice : slices) {
    out.pad_to(macho_page_size);
    out.add(slice);
  }
  return file;
}

}  // namespace inspect::shipping

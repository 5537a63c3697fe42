#include "shipping/dsym_file.h"

#include <algorithm>

#include "shipping/copy_check.h"
#include "shipping/linkedit.h"

namespace inspect::shipping {
namespace {

/// The UUID, and the commands that give the platform.
bool is_kept_in_dsym(u32 type) {
  constexpr u32 kept[] = {macho::lc::uuid, 0x24, 0x25, 0x2f, 0x30, 0x32};
  return std::ranges::find(kept, type) != std::end(kept);
}

void place_segment(const macho::File& image, Buffer& command, u64 offset, u64 size) {
  const RecordLayout layout(image.header());
  RecordWriter out(command, image.header());
  out.set_word(layout.segment_offset, offset);
  out.set_word(layout.segment_file_size, size);
  for (u64 section = layout.segment_size; section + layout.section_size <= command.size();
       section += layout.section_size)
    out.set_u32(section + layout.section_offset, 0);
}

}  // namespace

Buffer dsym_file_for(const macho::File& image, std::span<const DwarfSection> sections) {
  const RecordLayout layout(image.header());
  const macho::Segment& linkedit = check_layout(image);
  const PlainSymbols symbols = without_stabs(image, list_linkedit_tables(image));
  const u64 linkedit_size = symbols.records.size() + symbols.strings.size();
  const u64 linkedit_memory = align_up(linkedit_size, macho_page_size);
  const u64 most_commands = end_of_commands(image) + 24 + layout.segment_size + sections.size() * layout.section_size;
  const u64 linkedit_offset = align_up(most_commands, macho_page_size);

  std::vector<Buffer> commands(1);
  RecordWriter symtab(commands[0], image.header());
  for (const u64 field : {u64{macho::lc::symtab}, u64{24}, linkedit_offset, u64{symbols.new_indexes.back()},
                          linkedit_offset + symbols.records.size(), u64{symbols.strings.size()}})
    symtab.add_u32(field);
  for (const macho::LoadCommand& command : image.commands()) {
    const std::string_view name = segment_name(image, command);
    if (name.empty() ? !is_kept_in_dsym(command.type) : name == "__DWARF") continue;
    Buffer& copy = commands.emplace_back(command.bytes.begin(), command.bytes.end());
    if (name == "__LINKEDIT") {
      place_segment(image, copy, linkedit_offset, linkedit_size);
      RecordWriter(copy, image.header()).set_word(layout.segment_memory_size, linkedit_memory);
    } else if (!name.empty()) {
      place_segment(image, copy, 0, 0);
    }
  }
  const macho::Segment dwarf{.address = align_up(linkedit.address + linkedit_memory, macho_page_size),
                             .memory_size = align_up(total_size(sections), macho_page_size),
                             .offset = linkedit_offset + linkedit_memory,
                             .file_size = total_size(sections),
                             .max_protection = macho::vm_prot::read,
                             .initial_protection = macho::vm_prot::read};
  commands.push_back(dwarf_segment_command(image.header(), dwarf, dwarf.address, sections));

  Buffer file = header_with_commands(image, macho::mh::dsym, commands);
  RecordWriter out(file, image.header());
  out.set_u32(24, 0);  // flags
  file.resize(linkedit_offset);
  out.add(symbols.records);
  out.add(symbols.strings);
  file.resize(dwarf.offset);
  for (const DwarfSection& section : sections) out.add(section.bytes());
  return file;
}

}  // namespace inspect::shipping

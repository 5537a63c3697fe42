#include "dumps/image_fit.h"

#include "dumps/loaded_elf.h"
#include "formats/coff/file.h"
#include "formats/elf/dynamic.h"

namespace inspect {
namespace {

/// The table has the address or size of most parts of the file, so few changes leave it as it was.
bool has_same_dynamic_table(const unwind::Memory& memory, const elf::File& file, u64 address, u64 slide) {
  const elf::DynamicTable table(file);
  for (const elf::DynamicTable::Entry& entry : table.entries()) {
    const auto tag = memory.find_word(address);
    const auto value = memory.find_word(address + memory.word_size());
    if (!tag || !value) break;
    // The loader fills in DT_DEBUG, and moves some of the addresses.
    if (*tag != entry.tag || (entry.value != 0 && *value != entry.value && *value != entry.value + slide)) return false;
    address += u64{2} * memory.word_size();
  }
  return true;
}

/// `strip` changes the ELF header's fields for the section table, and nothing else that is loaded.
bool has_same_constant_bytes(const unwind::Memory& memory, const elf::File& file, const elf::Segment& segment,
                             u64 slide) {
  constexpr u64 header_size = 64;
  const u64 skipped = segment.offset == 0 ? header_size : 0;
  const Bytes stored = file.loaded_bytes_from(segment.address + skipped);
  const Bytes dumped = memory.bytes_from(segment.address + skipped + slide);
  const size_t size = std::min(stored.size(), dumped.size());
  return std::ranges::equal(stored.first(size), dumped.first(size));
}

/// A static program has no dynamic table, but its data still holds the address of its first initialiser.
bool has_same_function_lists(const unwind::Memory& memory, const elf::File& file, u64 slide) {
  const elf::Section* list = file.find_section_of_type(elf::sht::init_array);
  if (list == nullptr || list->size < memory.word_size()) return true;
  const u64 stored = file.reader(file.contents(*list), ".init_array").read_word(file.header().is_64);
  return stored == 0 || memory.find_word(list->address + slide).value_or(stored + slide) == stored + slide;
}

/// An edit to a static program moves the library code behind it, and so the pointers to that code in constant tables.
/// Start-up code sets a few of those, so most must differ.
bool has_same_code_pointers(const unwind::Memory& memory, const Binary& binary) {
  u64 same = 0;
  u64 different = 0;
  for (const std::string_view name : {".data.rel.ro", "__libc_IO_vtables"}) {
    const Section* table = binary.find_section(name);
    if (table == nullptr) continue;
    for (Reader in(binary.contents(*table), binary.order(), "a table of pointers");
         in.remaining() >= memory.word_size();) {
      const std::optional<u64> dumped = memory.find_word(table->address + in.offset());
      const u64 stored = in.read_word(memory.word_size() == 8);
      const Section* target = binary.section_at({stored});
      if (dumped && target != nullptr && target->is_code) ++(*dumped == stored ? same : different);
    }
  }
  return different <= same;
}

/// gdb saves each section of the program from the board's memory.
std::string firmware_difference(const unwind::Memory& memory, const Binary& binary) {
  if (binary.elf()->header().type != elf::et::exec) return "it is not linked for a fixed address";
  for (const Section& section : binary.sections()) {
    const Bytes stored = section.is_code && section.is_loaded ? binary.contents(section) : Bytes();
    const Bytes dumped = memory.bytes_from(section.address);
    const size_t size = std::min(stored.size(), dumped.size());
    if (!std::ranges::equal(stored.first(size), dumped.first(size))) return fmt::format("its {} differs", section.name);
  }
  const auto is_in_file = [&](const unwind::Memory::Regions::Entry& region) {
    return region.value.is_executable && !region.value.bytes.empty() &&
           binary.section_at({region.range.begin}) != nullptr;
  };
  const bool has_code =
      std::ranges::any_of(memory.regions(), [](const auto& region) { return region.value.is_executable; });
  return !has_code || std::ranges::any_of(memory.regions(), is_in_file) ? "" : "it is linked for another address";
}

std::string elf_difference(const Dump& dump, const DumpImage& image, const Binary& binary) {
  const elf::File& file = *binary.elf();
  const unwind::Memory& memory = dump.memory;
  const u64 slide = image.range.begin - binary.image_base();
  if (file.header().type == elf::et::exec && slide != 0) return "it is linked for another address";
  if (image.entry_address && *image.entry_address != file.header().entry + slide) return "its entry point differs";
  const elf::Segment* dynamic = file.find_segment(elf::pt::dynamic);
  if (image.dynamic_address && (dynamic == nullptr || *image.dynamic_address != dynamic->address + slide))
    return "its dynamic table is elsewhere";
  if (const auto loaded = LoadedElf::at(memory, image.range.begin);
      loaded && loaded_extent(loaded->headers()) != loaded_extent(file))
    return "its size differs";
  if (binary.kind() == FileKind::debug_info) return {};
  if (dynamic != nullptr && !has_same_dynamic_table(memory, file, dynamic->address + slide, slide))
    return "its dynamic table differs";
  if (!has_same_function_lists(memory, file, slide)) return "its initialisers differ";
  if (dynamic == nullptr && !has_same_code_pointers(memory, binary)) return "its functions are at other addresses";
  for (const elf::Segment& segment : file.segments()) {
    const bool is_constant = segment.type == elf::pt::load && (segment.flags & elf::pf::write) == 0;
    if (is_constant && !has_same_constant_bytes(memory, file, segment, slide))
      return fmt::format("its bytes at {:#x} differ", segment.address);
  }
  return {};
}

}  // namespace

std::string image_difference(const Dump& dump, const DumpImage& image, const Binary& file) {
  if (file.image_format() != dump.image_format || file.arch().cpu() != dump.arch.cpu())
    return fmt::format("it is {}", file.describe());
  if (file.elf() != nullptr && image.is_firmware) return firmware_difference(dump.memory, file);
  if (file.elf() != nullptr) return elf_difference(dump, image, file);
  if (file.coff() == nullptr) return "nothing in it can be compared with the dump";
  const coff::Header& header = file.coff()->header();
  const bool is_same = image.logged.timestamp == header.timestamp && image.logged.size_of_image == header.image_size;
  return is_same ? ""
                 : fmt::format("it has the timestamp {:08X} and the size {:#x}", header.timestamp, header.image_size);
}

bool can_tell_builds_apart(const Dump& dump, const DumpImage& image) {
  return image.is_firmware || image.logged.timestamp.value_or(0) != 0 || LoadedElf::at(dump.memory, image.range.begin);
}

}  // namespace inspect

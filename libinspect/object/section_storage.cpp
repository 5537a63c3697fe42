#include "object/section_storage.h"

#include <algorithm>
#include <map>

#include "formats/coff/file.h"
#include "formats/elf/file.h"
#include "formats/macho/file.h"

namespace inspect {
namespace {

using SegmentIndex = RangeIndex<const elf::Segment*>;

/// Some linkers leave every physical address at 0, and then none of them means anything.
SegmentIndex index_load_segments(const elf::File& file, u64 elf::Segment::* start, u64 elf::Segment::* size) {
  std::vector<SegmentIndex::Entry> entries;
  bool is_meaningful = false;
  for (const elf::Segment& segment : file.segments()) {
    if (segment.type != elf::pt::load || segment.*size == 0) continue;
    entries.push_back({{segment.*start, segment.*start + segment.*size}, &segment});
    is_meaningful |= segment.physical_address != 0;
  }
  return is_meaningful ? SegmentIndex(std::move(entries)) : SegmentIndex();
}

std::vector<SectionStorage> elf_storage(const elf::File& file) {
  // Overlays share their addresses, so a section that has bytes finds its segment by its place in the file.
  const SegmentIndex by_offset = index_load_segments(file, &elf::Segment::offset, &elf::Segment::file_size);
  const SegmentIndex by_address = index_load_segments(file, &elf::Segment::address, &elf::Segment::memory_size);
  std::vector<SectionStorage> all;
  for (const elf::Section& section : file.sections()) {
    const bool has_bytes = section.type != elf::sht::nobits && section.type != elf::sht::null;
    SectionStorage& storage = all.emplace_back(SectionStorage{.offset = section.offset,
                                                              .stored_size = has_bytes ? section.size : 0,
                                                              .load_address = section.address,
                                                              .is_allocated = (section.flags & elf::shf::alloc) != 0,
                                                              .is_writable = (section.flags & elf::shf::write) != 0,
                                                              .flags = section.flags});
    const auto* found = storage.stored_size != 0 ? by_offset.find(section.offset) : by_address.find(section.address);
    if (storage.is_allocated && found != nullptr) {
      storage.load_address += found->value->physical_address - found->value->address;
    }
  }
  return all;
}

std::vector<SectionStorage> macho_storage(const Binary& binary) {
  const macho::File& file = *binary.macho();
  std::map<std::string_view, bool> is_writable;
  for (const macho::Segment& segment : file.segments()) {
    is_writable[segment.name] = (segment.initial_protection & macho::vm_prot::write) != 0;
  }
  std::vector<SectionStorage> all;
  for (const macho::Section& section : file.sections()) {
    // An object has one nameless segment, and only its sections' names say where they will go.
    const auto found = is_writable.find(section.segment);
    const bool is_loaded = binary.sections()[all.size()].is_loaded;
    all.push_back(
        {.offset = section.offset,
         .stored_size = section.is_stored ? section.size : 0,
         .load_address = section.address,
         .is_allocated = is_loaded,
         .is_writable = is_loaded && (found != is_writable.end() ? found->second : section.segment != "__TEXT"),
         .flags = section.flags});
  }
  return all;
}

}  // namespace

std::vector<SectionStorage> read_section_storage(const Binary& binary) {
  if (binary.elf() != nullptr) return elf_storage(*binary.elf());
  if (binary.macho() != nullptr) return macho_storage(binary);
  std::vector<SectionStorage> all;
  for (const Section& section : binary.sections()) {
    SectionStorage storage{.load_address = section.file_address, .is_allocated = section.is_loaded};
    if (binary.coff() != nullptr) {
      const coff::Section& raw = binary.coff()->sections()[all.size()];
      storage.offset = raw.offset;
      storage.stored_size = raw.stored_size;
      storage.is_writable = (raw.flags & coff::scn::write) != 0;
      storage.flags = raw.flags;
    }
    all.push_back(storage);
  }
  return all;
}

std::vector<std::string_view> flag_names(const Binary& binary, const Section& section, const SectionStorage& storage) {
  struct NamedFlag {
    Format format;
    u64 bit;
    std::string_view name;
  };
  constexpr NamedFlag own_flags[] = {{Format::elf, elf::shf::merge, "merge"},
                                     {Format::elf, elf::shf::strings, "strings"},
                                     {Format::elf, elf::shf::link_order, "link-order"},
                                     {Format::elf, elf::shf::group, "group"},
                                     {Format::elf, elf::shf::tls, "tls"},
                                     {Format::elf, elf::shf::compressed, "compressed"},
                                     {Format::elf, elf::shf::gnu_retain, "retain"},
                                     {Format::elf, elf::shf::exclude, "exclude"},
                                     {Format::macho, macho::s_attr::no_dead_strip, "no-dead-strip"},
                                     {Format::macho, macho::s_attr::live_support, "live-support"},
                                     {Format::macho, macho::s_attr::debug, "debug"},
                                     {Format::coff, coff::scn::link_comdat, "comdat"},
                                     {Format::coff, coff::scn::link_remove, "exclude"},
                                     {Format::coff, coff::scn::discardable, "discardable"}};
  std::vector<std::string_view> names;
  if (storage.is_allocated) names.emplace_back("alloc");
  if (storage.is_writable) names.emplace_back("write");
  if (section.is_code) names.emplace_back("execute");
  const Format format = binary.format() == Format::pe ? Format::coff : binary.format();
  for (const NamedFlag& flag : own_flags) {
    if (flag.format == format && (storage.flags & flag.bit) != 0) names.push_back(flag.name);
  }
  return names;
}

std::string full_name(const Section& section) {
  return section.segment.empty() ? std::string(section.name) : fmt::format("{},{}", section.segment, section.name);
}

}  // namespace inspect

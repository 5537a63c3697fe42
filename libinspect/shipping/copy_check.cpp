#include "shipping/copy_check.h"

#include <algorithm>

#include "base/address.h"
#include "formats/macho/symbols.h"
#include "shipping/code_signature.h"
#include "shipping/linkedit.h"

namespace inspect::shipping {
namespace {

bool any_overlap(std::vector<AddressRange> ranges) {
  std::ranges::sort(ranges);
  return std::ranges::adjacent_find(ranges, [](AddressRange one, AddressRange next) { return next.begin < one.end; }) !=
         ranges.end();
}

void check_segments(const macho::File& image, const macho::Segment& linkedit) {
  const macho::Segment* dwarf = image.find_segment("__DWARF");
  std::vector<AddressRange> ranges;
  for (const macho::Segment& segment : image.segments()) {
    if (segment.file_size == 0) continue;
    if (!fits(segment.offset, segment.file_size, image.bytes().size()))
      fail("{} runs past the end of the file", segment.name);
    if (segment.offset > linkedit.offset) fail(ReasonCode::unsupported, "{} lies after __LINKEDIT", segment.name);
    if (dwarf != nullptr && dwarf->file_size != 0 && &segment != &linkedit && segment.offset > dwarf->offset)
      fail(ReasonCode::unsupported, "{} lies between __DWARF and __LINKEDIT", segment.name);
    ranges.push_back({segment.offset, segment.offset + segment.file_size});
  }
  if (any_overlap(std::move(ranges))) fail("its segments overlap");
  if (linkedit.offset + linkedit.file_size != image.bytes().size())
    fail(ReasonCode::unsupported, "the file goes on after __LINKEDIT, and a copy would lose or displace that part");
  for (const std::string_view name : {"__DWARF", "__LINKEDIT"}) {
    if (std::ranges::count(image.segments(), name, &macho::Segment::name) > 1)
      fail("it has two segments called {}", name);
  }
}

void check_sections(const macho::File& image, const macho::Segment& linkedit) {
  bool is_after_dwarf = false;
  for (const macho::Section& section : image.sections()) {
    // Symbols name a section by its number, which would change with the number of DWARF's.
    if (is_after_dwarf && section.segment != "__DWARF")
      fail(ReasonCode::unsupported, "{} follows the sections of __DWARF", section.name);
    is_after_dwarf = section.segment == "__DWARF";
    if (section.relocation_count != 0)
      fail(ReasonCode::unsupported, "{} has relocations, as in an object file", section.name);
    if (section.is_stored && !fits(section.offset, section.size, linkedit.offset))
      fail("{} reaches into __LINKEDIT", section.name);
  }
}

void check_tables(const macho::File& image, const macho::Segment& linkedit) {
  std::vector<AddressRange> ranges;
  for (const LinkeditTable& table : list_linkedit_tables(image)) {
    if (table.size == 0) continue;
    if (table.offset < linkedit.offset || !fits(table.offset, table.size, image.bytes().size()))
      fail("load command {} points outside __LINKEDIT", table.command);
    ranges.push_back({table.offset, table.offset + table.size});
  }
  if (any_overlap(std::move(ranges))) fail("the tables of __LINKEDIT overlap");
}

/// Each symbol that is no stab, and each that the indirect table names, in a form that does not depend on numbering.
class SymbolComparison {
 public:
  SymbolComparison(const macho::File& image, const macho::File& copy)
      : image_(image), copy_(copy), old_(image), new_(copy) {}

  bool are_tables_equal() const {
    u64 next = 0;
    for (u64 index = 0; index < old_.size(); ++index) {
      if (old_[index].is_stab() && old_.size() != new_.size()) continue;
      if (next == new_.size() || !is_same(index, next)) return false;
      ++next;
    }
    return next == new_.size();
  }

  bool are_indirect_symbols_equal(const LinkeditTable& old_table, const LinkeditTable& new_table) const {
    Reader old_entries = image_.reader(contents_of(image_, old_table), "indirect symbols");
    Reader new_entries = copy_.reader(contents_of(copy_, new_table), "indirect symbols");
    while (!old_entries.at_end()) {
      const u32 old_index = old_entries.read_u32();
      const u32 new_index = new_entries.read_u32();
      if (old_index < old_.size() ? !is_same(old_index, new_index) : old_index != new_index) return false;
    }
    return new_entries.at_end();
  }

 private:
  bool is_same(u64 old_index, u64 new_index) const {
    const macho::Symbol one = old_[old_index], other = new_[new_index];
    const bool value_is_a_name = (one.type & macho::n::type_mask) == macho::n::indirect;
    return one.name() == other.name() && one.type == other.type && one.section == other.section &&
           one.description == other.description && (value_is_a_name || one.value == other.value);
  }

  const macho::File& image_;
  const macho::File& copy_;
  macho::SymbolTable old_;
  macho::SymbolTable new_;
};

void compare_linkedit(const macho::File& image, const macho::File& copy, SignatureFate fate) {
  std::vector<LinkeditTable> old_tables = list_linkedit_tables(image), new_tables = list_linkedit_tables(copy);
  const LinkeditTable signature = table_of_kind(new_tables, TableKind::signature);
  if (fate == SignatureFate::made_again &&
      !signature_holds(contents_of(copy, signature), copy.bytes().first(signature.offset)))
    fail("the signature does not hold");
  for (auto* tables : {&old_tables, &new_tables})
    std::erase_if(*tables, [](const LinkeditTable& table) { return table.kind == TableKind::signature; });
  const SymbolComparison symbols(image, copy);
  const auto is_same = [&](const LinkeditTable& one, const LinkeditTable& other) {
    switch (one.kind) {
      case TableKind::symbols: return symbols.are_tables_equal();
      case TableKind::strings: return true;
      case TableKind::indirect_symbols: return symbols.are_indirect_symbols_equal(one, other);
      case TableKind::external_relocations: return one.size == other.size;
      default: return std::ranges::equal(contents_of(image, one), contents_of(copy, other));
    }
  };
  if (!std::ranges::equal(old_tables, new_tables, is_same)) fail("a table of __LINKEDIT has changed");
}

void compare_segments(const macho::File& image, const macho::File& copy) {
  const u64 contents = start_of_contents(image);
  for (size_t index = 0; index < image.segments().size(); ++index) {
    const macho::Segment& one = image.segments()[index];
    const macho::Segment& other = copy.segments().at(index);
    if (one.name != other.name || one.address != other.address) fail("{} has moved", one.name);
    if (one.name == "__DWARF" || one.name == "__LINKEDIT" || one.file_size == 0) continue;
    const u64 begin = std::min(std::max(one.offset, contents), one.offset + one.file_size);
    const u64 size = one.offset + one.file_size - begin;
    if (!std::ranges::equal(slice(image.bytes(), begin, size, one.name), slice(copy.bytes(), begin, size, one.name)))
      fail("{} has changed", one.name);
  }
}

}  // namespace

u64 end_of_commands(const macho::File& image) {
  u64 end = RecordLayout(image.header()).header_size;
  for (const macho::LoadCommand& command : image.commands()) end += command.bytes.size();
  return end;
}

u64 start_of_contents(const macho::File& image) {
  u64 start = image.bytes().size();
  for (const macho::Segment& segment : image.segments()) {
    if (segment.file_size != 0) start = std::min(start, segment.offset != 0 ? segment.offset : segment.file_size);
  }
  for (const macho::Section& section : image.sections()) {
    if (section.is_stored) start = std::min(start, section.offset);
  }
  return start;
}

const macho::Segment& check_layout(const macho::File& image) {
  if (!image.problems().empty()) fail("{}", image.problems().front());
  const macho::Segment* linkedit = image.find_segment("__LINKEDIT");
  if (linkedit == nullptr || linkedit->file_size == 0 || linkedit->offset == 0)
    fail(ReasonCode::unsupported, "it has no __LINKEDIT segment");
  if (const macho::Segment* dwarf = image.find_segment("__DWARF");
      dwarf != nullptr && dwarf->file_size != 0 && dwarf->offset == 0)
    fail("__DWARF covers the header");
  check_segments(image, *linkedit);
  check_sections(image, *linkedit);
  if (end_of_commands(image) > start_of_contents(image)) fail("its load commands reach into its contents");
  check_tables(image, *linkedit);
  return *linkedit;
}

void check_copy(const macho::File& image, std::span<const DwarfSection> sections, const ImageCopy& copy) {
  const macho::File file(copy.bytes);
  const macho::Segment& linkedit = check_layout(file);
  const macho::Segment* dwarf = file.find_segment("__DWARF");
  if (dwarf == nullptr || dwarf->memory_size != 0 || dwarf->initial_protection != 0) fail("__DWARF would be mapped");
  if (linkedit.file_size > linkedit.memory_size) fail("__LINKEDIT is larger in the file than in memory");
  if (!std::ranges::equal(image.uuid(), file.uuid())) fail("the UUID has changed");
  compare_segments(image, file);
  compare_linkedit(image, file, copy.signature);
  const auto is_same = [](const DwarfSection& one, const DwarfSection& other) {
    return one.name == other.name && std::ranges::equal(one.bytes(), other.bytes());
  };
  if (!std::ranges::equal(sections, read_dwarf_sections(file), is_same)) fail("the DWARF has changed");
}

}  // namespace inspect::shipping

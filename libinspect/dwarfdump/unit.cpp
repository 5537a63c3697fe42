#include "dwarfdump/unit.h"

#include "base/reader.h"

namespace inspect::dwarfdump {
namespace {

void add_range(std::vector<AddressRange>& ranges, const std::optional<AddressRange>& range) {
  if (range && range->begin < range->end) ranges.push_back(*range);
}

u64 offset_of_range_list(const Unit& unit, const File& file, const Attribute& attribute) {
  if (attribute.form() != DW_FORM_rnglistx) return attribute.number();
  Dwarf_Unsigned offset = 0;
  Dwarf_Unsigned unused = 0;
  if (file.is_split()) {
    // The index counts from the file's only table. Debian's libdwarf does not know that, and 2.1 miscounts.
    const u64 header_size = unit.split_header->offset_size == 8 ? 20 : 12;
    if (call(LIBDWARF(dwarf_get_rnglist_offset_index_value), file.debug(), 0, attribute.number(), &offset, &unused))
      return header_size + offset;
  } else if (Dwarf_Rnglists_Head head = nullptr; call(LIBDWARF(dwarf_rnglists_get_rle_head), attribute.handle(),
                                                      attribute.form(), attribute.number(), &head, &unused, &offset)) {
    LIBDWARF(dwarf_dealloc_rnglists_head)(head);
    return offset;
  }
  fail("there is no range list number {}", attribute.number());
}

std::vector<AddressRange> read_range_list(const Unit& unit, const File& file, const Attribute& attribute) {
  const u64 end = file.bytes_of(file.is_split() ? ".debug_rnglists.dwo" : ".debug_rnglists").size();
  std::vector<AddressRange> ranges;
  ListCursor cursor(unit);
  for (u64 offset = offset_of_range_list(unit, file, attribute);;) {
    unsigned size = 0;
    unsigned kind = 0;
    Dwarf_Unsigned raw[2] = {};
    if (offset >= end ||
        !call(LIBDWARF(dwarf_get_rnglist_rle), file.debug(), 0, offset, end, &size, &kind, &raw[0], &raw[1])) {
      fail("a range list runs past the end of its section");
    }
    if (kind == DW_RLE_end_of_list) return ranges;
    // The two kinds of list are numbered alike, but for an item that only location lists have.
    add_range(ranges, cursor.advance(kind >= DW_LLE_default_location ? kind + 1 : kind, raw[0], raw[1]));
    offset += size;
  }
}

/// Before DWARF 5, a split unit's lists stay in the skeleton's file.
std::vector<AddressRange> read_old_ranges(const Unit& unit, u64 offset) {
  Dwarf_Ranges* items = nullptr;
  Dwarf_Signed count = 0;
  Dwarf_Off real_offset = 0;
  Dwarf_Unsigned size = 0;
  if (!call(LIBDWARF(dwarf_get_ranges_b), unit.file.debug(), offset, nullptr, &real_offset, &items, &count, &size)) {
    fail("there is no range list at {:#x}", offset);
  }
  std::vector<AddressRange> ranges;
  ListCursor cursor(unit);
  for (const Dwarf_Ranges& item : std::span(items, static_cast<size_t>(count))) {
    if (item.dwr_type == DW_RANGES_ADDRESS_SELECTION) cursor.advance(DW_LLE_base_address, item.dwr_addr2, 0);
    if (item.dwr_type == DW_RANGES_ENTRY) {
      add_range(ranges, cursor.advance(DW_LLE_offset_pair, item.dwr_addr1, item.dwr_addr2));
    }
  }
  release(unit.file.debug(), items, count);
  return ranges;
}

}  // namespace

Unit::Unit(const Part& part, const File& file, const UnitHeader& header) : part(part), file(file), header(header) {
  const Entry top = skeleton();
  address_table = top.number(top.find(DW_AT_addr_base) ? DW_AT_addr_base : DW_AT_GNU_addr_base).value_or(0);
  base_address = top.address(DW_AT_low_pc).value_or(0);
}

Entry Unit::root() const {
  return split_file != nullptr ? Entry(*this, *split_file, split_header->root_offset, true) : skeleton();
}

std::optional<dwarf::SplitReference> Unit::split_reference() const {
  const Entry top = skeleton();
  const std::string_view name = top.text(top.find(DW_AT_dwo_name) ? DW_AT_dwo_name : DW_AT_GNU_dwo_name);
  // A reference to a Clang module looks the same, but has no code and so no table of addresses.
  if (name.empty() || !top.find(DW_AT_stmt_list)) return std::nullopt;
  return dwarf::SplitReference{name, top.text(DW_AT_comp_dir), top.number(DW_AT_GNU_dwo_id).value_or(header.signature)};
}

void Unit::attach_split_unit(const File& holder) {
  const u64 id = split_reference()->id;
  const auto find_in = [&](const File& place) {
    if (const UnitHeader* found = place.find_unit(id, false)) return found;
    fail("{}", place.stopped_by().empty() ? fmt::format("no unit has DWO ID {:016x}", id) : place.stopped_by());
  };
  // libdwarf misplaces the lists of all units of a package but the first, so each is shown to it as a file of its own.
  if (const File::Shares shares = holder.shares_of(*find_in(holder)); !shares.empty()) {
    share = std::make_unique<File>(holder.binary(), true, shares);
    package = &holder;
  }
  const File& own = share != nullptr ? *share : holder;
  split_header = find_in(own);
  split_file = &own;
}

u64 Unit::indexed_address(u64 index) const {
  const DebugSection* table = file.binary().debug_sections().find(".debug_addr");
  if (table == nullptr) fail("there is no .debug_addr for an address index");
  Reader in = Reader(table->bytes(), file.binary().order(), ".debug_addr").at(address_table);
  in.take_records(index, header.address_size);
  return in.read_sized(header.address_size);
}

std::vector<AddressRange> Unit::ranges_of(const Entry& entry) const {
  if (const auto list = entry.find(DW_AT_ranges)) {
    if (header.version >= 5) return read_range_list(*this, entry.file(), *list);
    const bool is_split = entry.file().is_split();
    return read_old_ranges(*this,
                           list->number() + (is_split ? skeleton().number(DW_AT_GNU_ranges_base).value_or(0) : 0));
  }
  std::vector<AddressRange> ranges;
  const auto high = entry.find(DW_AT_high_pc);
  if (const auto low = high ? entry.address(DW_AT_low_pc) : std::nullopt) {
    add_range(ranges, AddressRange{*low, high->is_constant() ? *low + high->number() : *entry.address(DW_AT_high_pc)});
  }
  return ranges;
}

std::vector<AddressRange> Unit::live_ranges_of(const Entry& entry) const {
  std::vector<AddressRange> live;
  for (const AddressRange range : ranges_of(entry)) {
    if (entry.tag() != DW_TAG_subprogram || part.is_kept(range)) add_range(live, part.place_code(range));
  }
  return live;
}

std::optional<AddressRange> ListCursor::advance(unsigned kind, u64 first, u64 second) {
  switch (kind) {
    case DW_LLE_base_addressx: base_ = unit_.indexed_address(first); break;
    case DW_LLE_base_address: base_ = first; break;
    case DW_LLE_startx_endx: return AddressRange{unit_.indexed_address(first), unit_.indexed_address(second)};
    case DW_LLE_startx_length: return AddressRange{unit_.indexed_address(first), unit_.indexed_address(first) + second};
    case DW_LLE_offset_pair: return AddressRange{base_ + first, base_ + second};
    case DW_LLE_start_end: return AddressRange{first, second};
    case DW_LLE_start_length: return AddressRange{first, first + second};
    case DW_LLE_default_location: return AddressRange{0, ~u64{0}};
    default: break;
  }
  return std::nullopt;
}

}  // namespace inspect::dwarfdump

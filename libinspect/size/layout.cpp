#include "size/layout.h"

#include <algorithm>

#include "object/section_storage.h"
#include "size/file_tables.h"

namespace inspect::size {
namespace {

/// Sets how a section that takes memory is split between flash and RAM.
void place_in_memory(Part& part, u64 size, u64 stored_size) {
  const bool is_copied = part.load_address != part.address;
  part.sizes.memory = size;
  part.sizes.flash = stored_size;
  part.sizes.ram = part.is_writable || is_copied || stored_size == 0 ? size : 0;
}

/// Whether the name is one of `families`, or a member of one as `.bss.x` is of `.bss`.
bool is_in_family(std::string_view name, std::initializer_list<std::string_view> families) {
  return std::ranges::any_of(families, [&](std::string_view family) {
    return name.starts_with(family) &&
           (name.size() == family.size() || std::string_view("._$").find(name[family.size()]) != name.npos);
  });
}

bool is_unloaded_in_map(const link::LinkerMap::Section& section) {
  const std::string_view name = section.name;
  return is_in_family(name, {".debug", ".zdebug", ".stab", ".stabstr", ".comment", ".symtab", ".strtab", ".shstrtab",
                             ".gnu_debuglink", ".gdb_index", ".gnu.build.attributes", ".note.stapsdt",
                             ".note.gnu.gold-version", ".llvm_addrsig", ".xt", ".xtensa.info", ".defmt"}) ||
         name.ends_with(".attributes") || name.starts_with("__DWARF,") || name.starts_with("__LINKEDIT,");
}

bool is_zeroed_in_map(const link::LinkerMap::Section& section) {
  const auto is_zeroed = [](std::string_view name) {
    return is_in_family(name, {".bss", ".sbss", ".lbss", ".tbss", ".dynbss", ".noinit", ".uninit", ".heap", ".stack",
                               "COMMON", ".scommon", "** common", ".relro_padding", "._user_heap_stack"}) ||
           name.ends_with("bss") || name.ends_with(",__common") || name.ends_with("noinit");
  };
  if (is_zeroed(section.name)) return true;
  // A script reserves a stack or a heap by only moving the location counter, so that section has no pieces.
  return std::ranges::all_of(section.pieces,
                             [&](const auto& piece) { return piece.size == 0 || is_zeroed(piece.section); }) &&
         (!section.pieces.empty() || section.name.find("stack") != std::string::npos ||
          section.name.find("heap") != std::string::npos);
}

bool is_writable_in_map(const link::LinkerMap::Section& section) {
  const auto is_writable = [](std::string_view name) {
    return is_in_family(name, {".data", ".sdata", ".ldata", ".tdata", ".got", ".igot", ".dynamic", ".init_array",
                               ".fini_array", ".preinit_array", ".ctors", ".dtors", ".tm_clone_table", ".bss"}) ||
           name.starts_with("__DATA") || name.starts_with("__AUTH");
  };
  return is_writable(section.name) || std::ranges::any_of(section.pieces, [&](const auto& piece) {
           return piece.size != 0 && is_writable(piece.section);
         });
}

}  // namespace

Sizes& Sizes::operator+=(const Sizes& other) {
  file += other.file;
  memory += other.memory;
  flash += other.flash;
  ram += other.ram;
  return *this;
}

Sizes Part::sizes_of(AddressRange positions) const {
  const auto within = [&](u64 size) {
    return std::min(positions.end - position, size) - std::min(positions.begin - position, size);
  };
  return {within(sizes.file), within(sizes.memory), within(sizes.flash), within(sizes.ram)};
}

AddressRange Part::positions_of(AddressRange addresses) const {
  if (addresses.begin < address || addresses.end < addresses.begin) return {};
  return {position + std::min(addresses.begin - address, length()),
          position + std::min(addresses.end - address, length())};
}

Layout::Layout(const Binary& binary, Problems& problems) {
  const std::vector<SectionStorage> storage = read_section_storage(binary);
  const u64 file_size = binary.origin().bytes.size();
  std::vector<std::pair<AddressRange, size_t>> stored;
  for (const Section& section : binary.sections()) {
    const SectionStorage& kept = storage[parts_.size()];
    if (!fits(kept.offset, kept.stored_size, file_size) && kept.stored_size != 0) {
      problems.push_back(fmt::format("{} lies past the end of the file, which may be cut off", section.name));
    }
    const u64 offset = std::min(kept.offset, file_size);
    stored.push_back({{offset, offset + std::min(kept.stored_size, file_size - offset)}, parts_.size()});
    const std::vector<std::string_view> flags = flag_names(binary, section, kept);
    Part& part = parts_.emplace_back(Part{
        .name = full_name(section),
        .address = section.address,
        .load_address = kept.load_address - section.file_address + section.address,
        .is_code = section.is_code,
        .is_writable = kept.is_writable,
        .is_thread_template = kept.is_allocated && !section.is_loaded,
        .is_packed = std::ranges::count(flags, "compressed") != 0 || section.name.find("zdebug") != std::string::npos});
    // A debug file has dropped the bytes of every section, and does not say which had any.
    const bool had_bytes = binary.kind() == FileKind::debug_info && !section.name.ends_with("bss");
    if (kept.is_allocated) place_in_memory(part, section.size, had_bytes ? section.size : kept.stored_size);
  }
  std::map<std::string, size_t> named;
  for (FileTable& table : file_tables(binary, problems)) {
    const auto [entry, is_new] = named.emplace(table.name, parts_.size());
    if (is_new) parts_.push_back({.name = std::move(table.name), .address = table.address});
    if (table.memory_size != 0) {
      parts_.back().load_address = table.address;
      parts_.back().is_writable = table.is_writable;
      place_in_memory(parts_.back(), table.memory_size, std::min(table.size, table.memory_size));
    }
    const u64 offset = std::min(table.offset, file_size);
    stored.push_back({{offset, offset + std::min(table.size, file_size - offset)}, entry->second});
  }
  std::ranges::stable_sort(stored, {}, [](const auto& entry) { return entry.first.begin; });
  u64 counted_to = 0;
  u64 counted = 0;
  for (const auto& [range, index] : stored) {
    if (range.end <= std::max(range.begin, counted_to)) continue;
    const u64 size = range.end - std::max(range.begin, counted_to);
    parts_[index].sizes.file += size;
    counted += size;
    counted_to = range.end;
  }
  parts_.push_back({.name = "[padding]", .sizes = {.file = counted_to - counted}});
  // What follows the last table was added after the link, as an installer's payload is.
  parts_.push_back({.name = "[after the last section]", .sizes = {.file = file_size - counted_to}});
  finish();
}

Layout::Layout(const link::LinkerMap& map) {
  const auto region_at = [&](u64 address) -> const link::MemoryRegion* {
    const auto found =
        std::ranges::find_if(map.regions, [&](const auto& region) { return address - region.origin < region.length; });
    return found == map.regions.end() ? nullptr : &*found;
  };
  const bool has_flash = !std::ranges::all_of(map.regions, &link::MemoryRegion::is_writable);
  std::map<u64, const link::LinkerMap::Section*> last_loaded_at;
  for (const link::LinkerMap::Section& section : map.sections) {
    if (section.size != 0 && !is_unloaded_in_map(section)) last_loaded_at[section.load_address] = &section;
  }
  // Sections that take no memory are all at address 0, where only one of firmware's own can be.
  bool can_be_at_zero = map.regions.empty() || region_at(0) != nullptr;
  for (const link::LinkerMap::Section& section : map.sections) {
    const link::MemoryRegion* region = region_at(section.address);
    const bool is_in_ram = has_flash && region != nullptr && region->is_writable;
    const bool is_copied = section.load_address != section.address;
    // A NOLOAD section has no place in flash, or inherits one that the next section is given too.
    const bool has_contents = std::ranges::any_of(section.pieces, [](const auto& piece) {
      return piece.size != 0 && is_in_family(piece.section, {".text", ".rodata", ".data"});
    });
    const bool is_unstored =
        !has_contents && (is_copied ? last_loaded_at[section.load_address] != &section : is_in_ram);
    const bool is_zeroed = is_unstored || is_zeroed_in_map(section);
    Part& part = parts_.emplace_back(Part{.name = section.name,
                                          .address = section.address,
                                          .load_address = section.load_address,
                                          .sizes = {.file = is_zeroed ? 0 : section.size},
                                          .is_writable = is_zeroed || is_writable_in_map(section),
                                          .is_thread_template = section.name == ".tbss"});
    const bool is_at_zero = section.address == 0 && !is_copied;
    if (is_unloaded_in_map(section) || (is_at_zero && !can_be_at_zero)) {
      part.sizes.file = section.size;
      continue;
    }
    place_in_memory(part, section.size, part.sizes.file);
    if (section.size != 0 && (is_at_zero || map.regions.empty())) can_be_at_zero = false;
  }
  finish();
}

void Layout::finish() {
  constexpr u64 most_bytes = u64{1} << 60;
  std::vector<RangeIndex<u32>::Entry> loaded;
  u64 position = 0;
  for (u32 index = 0; index < parts_.size(); ++index) {
    Part& part = parts_[index];
    if (!fits(position, part.length(), most_bytes)) fail("the size of {} is larger than any memory", part.name);
    part.position = position;
    position += part.length();
    if (part.length() != 0) by_name_.emplace(std::pair(part.name, part.address), index);
    if (part.sizes.memory == 0 || part.is_thread_template) continue;
    loaded.push_back({{part.address, part.address + part.sizes.memory}, index});
  }
  by_address_ = RangeIndex<u32>(std::move(loaded));
}

Sizes Layout::totals() const {
  Sizes totals;
  for (const Part& part : parts_) totals += part.sizes;
  return totals;
}

ClassicTotals Layout::classic_totals() const {
  ClassicTotals totals;
  for (const Part& part : parts_) {
    if (part.is_code || !part.is_writable) {
      totals.text += part.sizes.memory;
    } else {
      totals.data += part.sizes.flash;
      totals.bss += part.sizes.memory - part.sizes.flash;
    }
  }
  return totals;
}

const Part* Layout::part_at(u64 address) const {
  const auto* found = by_address_.find(address);
  return found == nullptr || by_address_.find_next(found, address) != nullptr ? nullptr : &parts_[found->value];
}

const Part* Layout::find(std::string_view name, u64 address) const {
  const auto found = by_name_.find({std::string(name), address});
  return found == by_name_.end() ? nullptr : &parts_[found->second];
}

std::vector<RegionUse> region_use(const Layout& layout, const std::vector<link::MemoryRegion>& regions,
                                  std::vector<std::string>& outside) {
  std::vector<RegionUse> uses;
  uses.reserve(regions.size());
  for (const link::MemoryRegion& region : regions) uses.push_back({region, 0, {}});
  std::vector<std::pair<AddressRange, const Part*>> placed;
  for (const Part& part : layout.parts()) {
    if (part.sizes.memory == 0 || part.is_thread_template || regions.empty()) continue;
    placed.push_back({{part.address, part.address + part.sizes.memory}, &part});
    if (part.load_address != part.address && part.sizes.flash != 0) {
      placed.push_back({{part.load_address, part.load_address + part.sizes.flash}, &part});
    }
  }
  std::ranges::stable_sort(placed, {}, [](const auto& entry) { return entry.first.begin; });
  for (const auto& [range, part] : placed) {
    RegionUse* home = nullptr;
    for (RegionUse& use : uses) {
      // In a link that overflowed, a section follows the last of its region, past the region's end.
      constexpr u64 widest_alignment = 64;
      const u64 reach = use.used >= use.region.length ? use.used + widest_alignment : use.region.length;
      if (range.begin < use.region.origin || range.begin - use.region.origin >= reach) continue;
      // Of regions inside one another, the smallest that really holds the address is the one meant.
      const auto rank = [&, address = range.begin](const RegionUse& candidate) {
        const bool is_past_end = address - candidate.region.origin >= candidate.region.length;
        return std::pair(is_past_end && candidate.used <= candidate.region.length ? 1
                         : is_past_end                                            ? -1
                                                                                  : 0,
                         candidate.region.length);
      };
      if (home == nullptr || rank(use) < rank(*home)) home = &use;
    }
    if (home == nullptr) {
      outside.push_back(part->name);
      continue;
    }
    home->used = std::max(home->used, range.end - home->region.origin);
    home->sections.push_back(part->name);
  }
  return uses;
}

}  // namespace inspect::size

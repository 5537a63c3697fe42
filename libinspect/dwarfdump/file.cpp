#include "dwarfdump/file.h"

#include <algorithm>
#include <array>

#include "base/reader.h"
#include "library_names/libdwarf.h"
#include "support/shared_library.h"
#include "support/text.h"

namespace inspect::dwarfdump {

/// What libdwarf's callbacks are given. Its section 0 is a placeholder, so its numbers are one above ours.
struct Sections {
  struct Item {
    std::string name;
    const DebugSection* source = nullptr;
    AddressRange share;

    Bytes bytes() const {
      static constexpr std::array<u8, 1> placeholder{};
      return slice(source != nullptr ? source->bytes() : placeholder, share.begin, share.end - share.begin, name);
    }
  };

  const Binary& binary;
  std::vector<Item> items;
  /// An Error must not unwind through C.
  std::string failure;

  static Sections& of(void* self) { return *static_cast<Sections*>(self); }
  const char* name(u64 number) const { return number == 0 ? "" : items[number - 1].name.c_str(); }
  u64 size(u64 number) const { return number == 0 ? 0 : items[number - 1].share.end - items[number - 1].share.begin; }

  static Dwarf_Small length_size(void* /*self*/) { return 4; }
  static Dwarf_Small pointer_size(void* self) { return of(self).binary.is_64() ? 8 : 4; }
  static Dwarf_Unsigned count(void* self) { return of(self).items.size() + 1; }
  static bool is_big(void* self) { return of(self).binary.order() == ByteOrder::big; }

  static int load(void* self, auto number, Dwarf_Small** bytes, int* error) {
    if (number == 0) return DW_DLV_NO_ENTRY;
    try {
      *bytes = const_cast<u8*>(of(self).items[number - 1].bytes().data());
      return DW_DLV_OK;
    } catch (const std::exception& failure) {
      of(self).failure = failure.what();
      *error = DW_DLE_READ_ERROR;
      return DW_DLV_ERROR;
    }
  }
};

namespace {

#ifdef DW_LIBDWARF_VERSION_MAJOR
using Interface = Dwarf_Obj_Access_Interface_a;
const Dwarf_Obj_Access_Methods_a methods{
    .om_get_section_info =
        [](void* self, auto number, Dwarf_Obj_Access_Section_a* info, int*) {
          *info = {.as_name = Sections::of(self).name(number), .as_size = Sections::of(self).size(number)};
          return DW_DLV_OK;
        },
    .om_get_byte_order = [](void* self) -> Dwarf_Small { return Sections::is_big(self) ? DW_END_big : DW_END_little; },
    .om_get_length_size = Sections::length_size,
    .om_get_pointer_size = Sections::pointer_size,
    // libdwarf holds counts against this size, so it must be that of the unpacked sections.
    .om_get_filesize =
        [](void* self) {
          Dwarf_Unsigned total = 4096;
          for (u64 number = 0; number < Sections::count(self); ++number) total += Sections::of(self).size(number);
          return total;
        },
    .om_get_section_count = Sections::count,
    .om_load_section = Sections::load};

void finish(Dwarf_Debug debug) { LIBDWARF(dwarf_object_finish)(debug); }
#else
using Interface = Dwarf_Obj_Access_Interface;
const Dwarf_Obj_Access_Methods methods{
    .get_section_info =
        [](void* self, Dwarf_Half number, Dwarf_Obj_Access_Section* info, int*) {
          *info = {.size = Sections::of(self).size(number), .name = Sections::of(self).name(number)};
          return DW_DLV_OK;
        },
    .get_byte_order = [](void* self) { return Sections::is_big(self) ? DW_OBJECT_MSB : DW_OBJECT_LSB; },
    .get_length_size = Sections::length_size,
    .get_pointer_size = Sections::pointer_size,
    .get_section_count = Sections::count,
    .load_section = Sections::load};

void finish(Dwarf_Debug debug) {
  Dwarf_Error ignored = nullptr;
  LIBDWARF(dwarf_object_finish)(debug, &ignored);
}
#endif

bool is_type_unit(const UnitHeader& unit) { return unit.type == DW_UT_type || unit.type == DW_UT_split_type; }

std::vector<Sections::Item> choose_sections(const Binary& binary, bool is_split, const File::Shares& shares) {
  const bool is_package = binary.debug_sections().find(".debug_cu_index") != nullptr;
  std::vector<Sections::Item> items;
  for (const auto& section : binary.debug_sections().all()) {
    const std::string& name = section->name();
    const bool is_index = name == ".debug_cu_index" || name == ".debug_tu_index";
    if ((name.ends_with(".dwo") || is_index) != is_split) continue;
    // libdwarf 2.1 stops at the second table of a package. Lists are read only from a unit's own share.
    if (is_package && shares.empty() && name.ends_with("lists.dwo")) continue;
    AddressRange share{0, section->size()};
    if (!shares.empty() && name != ".debug_str.dwo") share = shares.contains(name) ? shares.at(name) : AddressRange();
    if (share.end != share.begin) items.push_back({name, section.get(), share});
  }
  // libdwarf will not open a file without these, and a dwz file may hold only strings.
  for (const char* name : {".debug_info", ".debug_abbrev"}) {
    if (!is_split && binary.debug_sections().find(name) == nullptr) items.push_back({name, nullptr, {0, 1}});
  }
  return items;
}

}  // namespace

#ifdef DW_LIBDWARF_VERSION_MAJOR
void release(Dwarf_Loc_Head_c locations) { LIBDWARF(dwarf_dealloc_loc_head_c)(locations); }
void release(Dwarf_Debug debug, Dwarf_Ranges* ranges, Dwarf_Signed count) {
  LIBDWARF(dwarf_dealloc_ranges)(debug, ranges, count);
}
#else
void release(Dwarf_Loc_Head_c locations) { LIBDWARF(dwarf_loc_head_c_dealloc)(locations); }
void release(Dwarf_Debug debug, Dwarf_Ranges* ranges, Dwarf_Signed count) {
  LIBDWARF(dwarf_ranges_dealloc)(debug, ranges, count);
}
#endif

struct File::Access {
  Sections sections;
  Interface interface{&sections, &methods};
};

void* find_in_libdwarf(const char* name) {
  return SharedLibrary::first_of({INSPECT_LIBDWARF_NAMES}, "libdwarf is not installed; install it")
      .function<void>(name);
}

File::File(const Binary& binary, bool is_split, const Shares& shares)
    : binary_(binary), is_split_(is_split), access_(new Access{{binary, choose_sections(binary, is_split, shares)}}) {
  LIBDWARF(dwarf_set_de_alloc_flag)(0);  // Tracking each allocation doubles the time.
  const unsigned group = is_split ? DW_GROUPNUMBER_DWO : DW_GROUPNUMBER_BASE;
  if (!call(LIBDWARF(dwarf_object_init_b), &access_->interface, nullptr, nullptr, group, &debug_)) {
    fail("libdwarf finds no DWARF in it");
  }
  if (!is_split && !binary.has_dwarf()) return;
  try {
    read_headers(true);
    read_headers(false);
  } catch (const Error& error) {
    stopped_by_ = access_->sections.failure.empty() ? error.what() : access_->sections.failure;
  }
}

File::~File() { finish(debug_); }

void File::read_headers(bool is_info) {
  for (Dwarf_Unsigned start = 0, next = 0;; start = next) {
    UnitHeader unit{.is_info = is_info};
    Dwarf_Sig8 signature{};
    Dwarf_Unsigned type_offset = 0;
    if (!call(LIBDWARF(dwarf_next_cu_header_d), debug_, is_info, nullptr, &unit.version, nullptr, &unit.address_size,
              &unit.offset_size, nullptr, &signature, &type_offset, &next, &unit.type)) {
      return;
    }
    Dwarf_Die root = nullptr;
    if (!call(LIBDWARF(dwarf_siblingof_b), debug_, nullptr, is_info, &root)) continue;
    Dwarf_Off root_offset = 0;
    call(LIBDWARF(dwarf_dieoffset), root, &root_offset);
    LIBDWARF(dwarf_dealloc_die)(root);
    unit.root_offset = root_offset;
    unit.signature = number_of(signature);
    unit.type_offset = start + type_offset;
    by_signature_.try_emplace({unit.signature, is_type_unit(unit)}, units_.size());
    units_.push_back(unit);
  }
}

Bytes File::bytes_of(std::string_view section) const {
  const auto& items = access_->sections.items;
  const auto found = std::ranges::find(items, section, &Sections::Item::name);
  return found == items.end() ? Bytes() : found->bytes();
}

u64 File::number_of(const Dwarf_Sig8& signature) const {
  return load<u64>(reinterpret_cast<const u8*>(signature.signature), binary_.order());
}

const UnitHeader* File::find_unit(u64 signature, bool is_type) const {
  const auto found = by_signature_.find({signature, is_type});
  return found == by_signature_.end() ? nullptr : &units_[found->second];
}

File::Shares File::shares_of(const UnitHeader& unit) const {
  Dwarf_Die root = nullptr;
  Dwarf_Debug_Fission_Per_CU row{};
  const bool is_listed = call(LIBDWARF(dwarf_offdie_b), debug_, unit.root_offset, unit.is_info, &root) &&
                         call(LIBDWARF(dwarf_get_debugfission_for_die), root, &row);
  if (root != nullptr) LIBDWARF(dwarf_dealloc_die)(root);
  if (!is_listed) return {};
  // DWARF 5 gave two of the index's columns new meanings.
  const std::pair<int, std::string_view> columns[] = {
      {DW_SECT_INFO, ".debug_info.dwo"},
      {DW_SECT_ABBREV, ".debug_abbrev.dwo"},
      {DW_SECT_LINE, ".debug_line.dwo"},
      {DW_SECT_STR_OFFSETS, ".debug_str_offsets.dwo"},
      {DW_SECT_LOCLISTS, unit.version >= 5 ? ".debug_loclists.dwo" : ".debug_loc.dwo"},
      {DW_SECT_RNGLISTS, unit.version >= 5 ? ".debug_rnglists.dwo" : ".debug_macro.dwo"}};
  Shares shares;
  for (const auto& [column, name] : columns) {
    shares[name] = {row.pcu_offset[column], row.pcu_offset[column] + row.pcu_size[column]};
  }
  return shares;
}

void File::set_supplement(const File& supplement) {
  call(LIBDWARF(dwarf_set_tied_dbg), debug_, supplement.debug_);
  supplement_ = &supplement;
}

}  // namespace inspect::dwarfdump

#include "dwarfdump/entry.h"

#include <algorithm>

#include "dwarfdump/unit.h"
#include "support/input_limits.h"

namespace inspect::dwarfdump {
namespace {

bool is_one_of(u16 form, std::initializer_list<int> forms) { return std::ranges::find(forms, form) != forms.end(); }

bool is_in_supplement(u16 form) {
  return is_one_of(form,
                   {DW_FORM_GNU_ref_alt, DW_FORM_ref_sup4, DW_FORM_ref_sup8, DW_FORM_GNU_strp_alt, DW_FORM_strp_sup});
}

Dwarf_Die entry_at(const File& file, u64 offset, bool is_info) {
  Dwarf_Die handle = nullptr;
  if (!call(LIBDWARF(dwarf_offdie_b), file.debug(), offset, is_info, &handle))
    fail("there is no entry at {:#x}", offset);
  return handle;
}

/// `DW_OP_addrx N, DW_OP_const4u M, DW_OP_plus`.
u64 evaluate_address(const Unit& unit, Reader in) {
  Reader steps = in.take(in.read_uleb());
  const u8 first = steps.read_u8();
  if (first != DW_OP_addrx && first != DW_OP_GNU_addr_index) steps.fail_here("an address is an unknown expression");
  const u64 base = unit.indexed_address(steps.read_uleb());
  if (steps.at_end()) return base;
  if (steps.read_u8() != DW_OP_const4u) steps.fail_here("an address is an unknown expression");
  return base + steps.read_u32();
}

}  // namespace

u16 Attribute::name() const { return get(LIBDWARF(dwarf_whatattr), handle()); }

u16 Attribute::form() const { return get(LIBDWARF(dwarf_whatform), handle()); }

bool Attribute::is_text() const {
  return is_one_of(form(),
                   {DW_FORM_string, DW_FORM_strp, DW_FORM_line_strp, DW_FORM_strx, DW_FORM_strx1, DW_FORM_strx2,
                    DW_FORM_strx3, DW_FORM_strx4, DW_FORM_GNU_str_index, DW_FORM_GNU_strp_alt, DW_FORM_strp_sup});
}

bool Attribute::is_reference() const {
  return is_one_of(form(), {DW_FORM_ref1, DW_FORM_ref2, DW_FORM_ref4, DW_FORM_ref8, DW_FORM_ref_udata, DW_FORM_ref_addr,
                            DW_FORM_ref_sig8, DW_FORM_GNU_ref_alt, DW_FORM_ref_sup4, DW_FORM_ref_sup8});
}

bool Attribute::is_constant() const {
  return is_one_of(form(), {DW_FORM_data1, DW_FORM_data2, DW_FORM_data4, DW_FORM_data8, DW_FORM_udata, DW_FORM_sdata,
                            DW_FORM_implicit_const});
}

u64 Attribute::number() const {
  switch (form()) {
    case DW_FORM_sec_offset: return get(LIBDWARF(dwarf_global_formref), handle());
    case DW_FORM_flag:
    case DW_FORM_flag_present: return get(LIBDWARF(dwarf_formflag), handle()) != 0 ? 1 : 0;
    case DW_FORM_sdata:
    case DW_FORM_implicit_const: return static_cast<u64>(get(LIBDWARF(dwarf_formsdata), handle()));
    default: return get(LIBDWARF(dwarf_formudata), handle());
  }
}

Entry::Entry(const Unit& unit, const File& file, u64 offset, bool is_info)
    : Entry(unit, file, entry_at(file, offset, is_info)) {}

u16 Entry::tag() const { return get(LIBDWARF(dwarf_tag), handle()); }

u64 Entry::offset() const { return get(LIBDWARF(dwarf_dieoffset), handle()); }

void Entry::for_each_child(const std::function<bool(const Entry&)>& visit) const {
  Dwarf_Die next = nullptr;
  u64 last_offset = offset();
  for (bool has_next = call(LIBDWARF(dwarf_child), handle(), &next); has_next;) {
    const Entry child(*unit_, *file_, next);
    if (child.offset() <= last_offset) fail("the sibling of the entry at {:#x} lies before it", last_offset);
    last_offset = child.offset();
    if (!visit(child)) return;
    has_next = call(LIBDWARF(dwarf_siblingof_b), file_->debug(), child.handle(),
                    LIBDWARF(dwarf_get_die_infotypes_flag)(handle()), &next);
  }
}

std::optional<Attribute> Entry::find(u16 name) const {
  Dwarf_Attribute found = nullptr;
  if (!call(LIBDWARF(dwarf_attr), handle(), name, &found)) return std::nullopt;
  return Attribute(found);
}

std::vector<Attribute> Entry::attributes() const {
  Dwarf_Attribute* list = nullptr;
  Dwarf_Signed count = 0;
  if (!call(LIBDWARF(dwarf_attrlist), handle(), &list, &count)) return {};
  std::vector<Attribute> attributes(list, list + count);
  LIBDWARF(dwarf_dealloc)(file_->debug(), static_cast<void*>(list), DW_DLA_LIST);
  return attributes;
}

std::optional<u64> Entry::number(u16 name) const {
  const auto attribute = find(name);
  return attribute ? std::optional(attribute->number()) : std::nullopt;
}

Reader Entry::raw_value(const Attribute& attribute) const {
  Dwarf_Off place = 0;
  call(LIBDWARF(dwarf_attr_offset), handle(), attribute.handle(), &place);
  const char* section = file_->is_split() ? ".debug_info.dwo" : ".debug_info";
  return Reader(file_->bytes_of(section), file_->binary().order(), section).at(place);
}

std::optional<u64> Entry::address(u16 name) const {
  const auto attribute = find(name);
  if (!attribute) return std::nullopt;
  if (attribute->form() == DW_FORM_addr) return get(LIBDWARF(dwarf_formaddr), attribute->handle());
  // Clang can write an address as an expression, to save relocations.
  if (attribute->form() == DW_FORM_exprloc) return evaluate_address(*unit_, raw_value(*attribute));
  return unit_->indexed_address(get(LIBDWARF(dwarf_get_debug_addr_index), attribute->handle()));
}

std::string_view Entry::text(const Attribute& attribute) const {
  if (is_in_supplement(attribute.form()) && file_->supplement() == nullptr) return {};
  const char* text = get(LIBDWARF(dwarf_formstring), attribute.handle());
  return text != nullptr ? text : "";
}

std::string_view Entry::text(u16 name) const {
  const auto attribute = find(name);
  return attribute ? text(*attribute) : std::string_view();
}

std::optional<Entry> Entry::reference(const Attribute& attribute) const {
  const u16 form = attribute.form();
  if (form == DW_FORM_ref_sig8) {
    const File& types = unit_->package != nullptr ? *unit_->package : *file_;
    const u64 signature = types.number_of(get(LIBDWARF(dwarf_formsig8), attribute.handle()));
    const UnitHeader* type = types.find_unit(signature, true);
    if (type == nullptr) fail("no type unit has the signature {:016x}", signature);
    return Entry(*unit_, types, type->type_offset, type->is_info);
  }
  const File* file = is_in_supplement(form) ? file_->supplement() : file_;
  if (file == nullptr) return std::nullopt;
  const bool is_info =
      file != file_ || form == DW_FORM_ref_addr || LIBDWARF(dwarf_get_die_infotypes_flag)(handle()) != 0;
  const bool is_raw = form == DW_FORM_ref_sup4 || form == DW_FORM_ref_sup8;
  const u64 target = is_raw ? raw_value(attribute).read_word(form == DW_FORM_ref_sup8)
                            : get(LIBDWARF(dwarf_global_formref), attribute.handle());
  return Entry(*unit_, *file, target, is_info);
}

std::optional<Entry> Entry::reference(u16 name) const {
  const auto attribute = find(name);
  return attribute ? reference(*attribute) : std::nullopt;
}

Entry Entry::holder_of(u16 name) const {
  Entry entry = *this;
  for (unsigned step = 0; !entry.find(name); ++step) {
    if (step == limits::reference_chain) fail("the origins of the entry at {:#x} form a cycle", offset());
    auto next = entry.reference(DW_AT_abstract_origin);
    if (!next) next = entry.reference(DW_AT_specification);
    if (!next) next = entry.reference(DW_AT_signature);
    if (!next) break;
    entry = *next;
  }
  return entry;
}

std::string_view Entry::linkage_name() const {
  const std::string_view name = holder_of(DW_AT_linkage_name).text(DW_AT_linkage_name);
  return name.empty() ? holder_of(DW_AT_MIPS_linkage_name).text(DW_AT_MIPS_linkage_name) : name;
}

std::string tag_name(u16 tag) {
  const char* name = nullptr;
  if (LIBDWARF(dwarf_get_TAG_name)(tag, &name) != DW_DLV_OK) return fmt::format("tag {:#x}", tag);
  return name + std::string_view("DW_TAG_").size();
}

}  // namespace inspect::dwarfdump

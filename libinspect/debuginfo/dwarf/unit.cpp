#include "debuginfo/dwarf/unit.h"

namespace inspect::dwarf {
namespace {

namespace operation {
constexpr u8 addr = 0x03, const4u = 0x0c, plus = 0x22, plus_uconst = 0x23, addrx = 0xa1, gnu_addr_index = 0xfb;
}

std::string_view string_in(const InfoFile& file, SectionId id, u64 offset) {
  return file.reader(id).at(offset).read_string();
}

}  // namespace

bool is_address_form(u16 code) {
  return code == form::addr || code == form::addrx || (code >= form::addrx1 && code <= form::addrx4) ||
         code == form::gnu_addr_index || code == form::llvm_addrx_offset;
}

Unit::Unit(const InfoFile& file, const UnitHeader& header, const Unit* skeleton, Contributions parts)
    : file_(file),
      header_(header),
      skeleton_(skeleton),
      abbreviations_(file.abbreviations(parts.abbrev + header.abbreviations_offset, header.encoding)) {
  entries_ = file.reader(SectionId::info).at(header.first_entry).take(header.end - header.first_entry);
  read_root(parts);
}

void Unit::read_root(Contributions parts) {
  // With no attribute to say otherwise, as in a split unit, a DWARF 5 table starts right after its header.
  const bool has_table_headers = header_.encoding.version >= 5;
  const u64 length_size = header_.encoding.offset_size == 8 ? 12 : 4;
  root_.string_offsets_base = parts.str_offsets + (has_table_headers ? length_size + 4 : 0);
  root_.range_lists_base = parts.rnglists + length_size + 8;
  root_.split_id = header_.split_id;

  Reader in = entries_;
  const Abbreviation* abbreviation = in.at_end() ? nullptr : read_abbreviation(in);
  if (abbreviation == nullptr) return;
  root_.tag = abbreviation->tag;
  read_attributes(in, *abbreviation, [&](u16 name, const Value& value) {
    switch (name) {
      case at::language: root_.language = static_cast<u16>(value.number); break;
      case at::stmt_list: root_.line_program = value; break;
      case at::comp_dir: root_.compile_directory = value; break;
      case at::producer: root_.producer = value; break;
      case at::dwo_name:
      case at::gnu_dwo_name: root_.split_name = value; break;
      case at::gnu_dwo_id: root_.split_id = value.number; break;
      case at::addr_base:
      case at::gnu_addr_base:
        root_.addresses_base = value.number;
        root_.has_address_table = true;
        break;
      case at::str_offsets_base: root_.string_offsets_base = parts.str_offsets + value.number; break;
      case at::rnglists_base: root_.range_lists_base = parts.rnglists + value.number; break;
      case at::gnu_ranges_base: root_.split_ranges_base = value.number; break;
      default: root_.code.note(name, value);
    }
  });
  if (skeleton_ != nullptr) {
    root_.base_address = skeleton_->root_.base_address;
  } else if (root_.code.low_pc) {
    root_.base_address = address(root_.code.low_pc);
  }
}

void Unit::fail_unknown_code(Reader in, u64 code) {
  in.fail_here(fmt::format("an entry has the unknown abbreviation {}", code));
}

Reader Unit::entry_at(u64 offset) const {
  if (offset < header_.first_entry || offset >= header_.end) {
    fail(".debug_info: an entry refers to offset {:#x}, which is outside its unit", offset);
  }
  return entries_.at(offset);
}

std::string_view Unit::text(const Value& value) const {
  switch (value.form) {
    case form::string: return as_text(value.block());
    case form::strp: return string_in(file_, SectionId::str, value.number);
    case form::line_strp: return string_in(file_, SectionId::line_str, value.number);
    case form::strp_sup:
    case form::gnu_strp_alt: return string_in(file_.supplement(), SectionId::str, value.number);
    case form::strx:
    case form::strx1:
    case form::strx2:
    case form::strx3:
    case form::strx4:
    case form::gnu_str_index: {
      Reader offsets = file_.reader(SectionId::str_offsets).at(root_.string_offsets_base);
      offsets.take_records(value.number, header_.encoding.offset_size);
      return string_in(file_, SectionId::str, offsets.read_sized(header_.encoding.offset_size));
    }
    default: return {};
  }
}

/// LLVM adds the constant when it merges globals, and when it is asked to share entries of .debug_addr.
std::optional<u64> Unit::fixed_address(Bytes expression) const {
  if (expression.empty()) return std::nullopt;
  Reader in(expression, file_.order(), ".debug_info's expression");
  const u8 first = in.read_u8();
  if (first != operation::addr && first != operation::addrx && first != operation::gnu_addr_index) return std::nullopt;
  u64 address = first == operation::addr ? in.read_sized(encoding().address_size) : indexed_address(in.read_uleb());
  if (in.at_end()) return address;
  const u8 second = in.read_u8();
  if (second != operation::plus_uconst && second != operation::const4u) return std::nullopt;
  address += second == operation::const4u ? in.read_u32() : in.read_uleb();
  if (second == operation::const4u && (in.at_end() || in.read_u8() != operation::plus)) return std::nullopt;
  return in.at_end() ? std::optional(address) : std::nullopt;
}

u64 Unit::address(const Value& value) const {
  if (value.bytes != nullptr) {
    if (const auto address = fixed_address(value.block())) return *address;
    fail(".debug_info: the unit at {:#x} gives an address by an expression that is not a constant", header_.offset);
  }
  if (value.form == form::llvm_addrx_offset)
    return indexed_address(value.number >> 32) + static_cast<u32>(value.number);
  return value.form != form::addr && is_address_form(value.form) ? indexed_address(value.number) : value.number;
}

u64 Unit::indexed_address(u64 index) const {
  const Unit& owner = skeleton_ != nullptr ? *skeleton_ : *this;
  Reader addresses = owner.file_.reader(SectionId::addr).at(owner.root_.addresses_base);
  addresses.take_records(index, header_.encoding.address_size);
  return addresses.read_sized(header_.encoding.address_size);
}

EntryReference Unit::reference(const Value& value) const {
  switch (value.form) {
    case form::ref1:
    case form::ref2:
    case form::ref4:
    case form::ref8:
    case form::ref_udata: return {this, header_.offset + value.number};
    case form::ref_addr:
      if (value.number >= header_.offset && value.number < header_.end) return {this, value.number};
      if (skeleton_ != nullptr) fail("a split unit refers to another, which no package format can keep right");
      return {&file_.unit_containing(value.number), value.number};
    case form::ref_sup4:
    case form::ref_sup8:
    case form::gnu_ref_alt: return {&file_.supplement().unit_containing(value.number), value.number};
    default: return {};
  }
}

const LineHeader* Unit::line_header() const {
  if (skeleton_ != nullptr) return skeleton_->line_header();
  if (!root_.line_program) return nullptr;
  return &line_header_.get([&] { return LineHeader(*this); });
}

std::string_view Unit::file_path(u64 number, PathForm form) const {
  const LineHeader* header = line_header();
  return header == nullptr ? std::string_view() : header->path(number, form);
}

bool Unit::is_module_reference() const {
  const bool has_addresses = root_.code.low_pc || root_.code.ranges || root_.has_address_table;
  return root_.split_name && !has_addresses && skeleton_ == nullptr;
}

u64 Unit::code_address(const Value& value) const { return address(value) & file().code_address_mask(); }

std::optional<SplitReference> Unit::split_reference() const {
  if (!root_.split_name || skeleton_ != nullptr || is_module_reference()) return std::nullopt;
  return SplitReference{text(root_.split_name), text(root_.compile_directory), root_.split_id};
}

void Unit::require_sections() const {
  for (const Abbreviation& entry : abbreviations_.all()) {
    for (const AttributeSpec& attribute : abbreviations_.attributes(entry)) {
      const u16 code = attribute.form;
      const bool is_string_index = code == form::strx || (code >= form::strx1 && code <= form::strx4);
      if (is_string_index) file_.section(SectionId::str_offsets);
      if (is_string_index || code == form::strp) file_.section(SectionId::str);
      if (code == form::line_strp) file_.section(SectionId::line_str);
      if (code == form::addrx || (code >= form::addrx1 && code <= form::addrx4)) file_.section(SectionId::addr);
      if (attribute.name == at::ranges)
        file_.section(header_.encoding.version >= 5 ? SectionId::rnglists : SectionId::ranges);
    }
  }
}

}  // namespace inspect::dwarf

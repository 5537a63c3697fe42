#include "odr/entries.h"

#include "debuginfo/dwarf/entry_walk.h"

namespace inspect::odr {
namespace {

void note_attribute(Entry& entry, u16 name, const dwarf::Value& value) {
  constexpr u16 byte_size = 0x0b, bit_offset = 0x0c, bit_size = 0x0d, import = 0x18, const_value = 0x1c,
                upper_bound = 0x2f, artificial = 0x34, count = 0x37, member_location = 0x38, declaration = 0x3c,
                encoding = 0x3e, type = 0x49, virtuality = 0x4c, vtable_location = 0x4d, signature = 0x69,
                data_bit_offset = 0x6b, apple_runtime_class = 0x3fe6;
  switch (name) {
    case dwarf::at::name: entry.name = value; break;
    case dwarf::at::linkage_name:
    case dwarf::at::mips_linkage_name: entry.linkage_name = value; break;
    case dwarf::at::specification: entry.specification = value; break;
    case dwarf::at::decl_file: entry.file = value; break;
    case dwarf::at::decl_line: entry.line = value; break;
    case byte_size: entry.size = value; break;
    case bit_offset: entry.bit_offset = value; break;
    case bit_size: entry.bit_size = value; break;
    case import: entry.import = value; break;
    case const_value: entry.value = value; break;
    case upper_bound: entry.upper_bound = value; break;
    case artificial: entry.is_artificial = value.number != 0; break;
    case count: entry.count = value; break;
    case member_location: entry.location = value; break;
    case declaration: entry.is_declaration = value.number != 0; break;
    case encoding: entry.encoding = value; break;
    case type: entry.type = value; break;
    case virtuality: entry.is_virtual = value.number != 0; break;
    case vtable_location: entry.slot = value; break;
    case signature: entry.signature = value; break;
    case data_bit_offset: entry.data_bit_offset = value; break;
    case apple_runtime_class: entry.is_objective_c = true; break;
    default: break;
  }
}

}  // namespace

Entry read_entry(dwarf::EntryReference place) {
  if (place.unit == nullptr) return {};
  Reader in = place.unit->entry_at(place.offset);
  const dwarf::Abbreviation* abbreviation = place.unit->read_abbreviation(in);
  if (abbreviation == nullptr) return {};
  Entry entry{.unit = place.unit, .offset = place.offset, .tag = abbreviation->tag};
  place.unit->read_attributes(in, *abbreviation,
                              [&](u16 name, const dwarf::Value& value) { note_attribute(entry, name, value); });
  if (abbreviation->has_children && !in.at_end()) entry.children = in.offset();
  return entry;
}

u64 for_each_child(const Entry& parent, const std::function<void(const Entry&)>& visit) {
  if (parent.children == 0) return 0;
  u64 crossed = 0;
  dwarf::EntryWalk walk(*parent.unit, parent.unit->entry_at(parent.children));
  for (u64 depth = 1; depth > 0 && !walk.at_end(); ++crossed) {
    const u64 offset = walk.offset();
    const dwarf::Abbreviation* child = walk.next();
    if (child == nullptr) {
      --depth;
      continue;
    }
    if (depth == 1) visit(read_entry({parent.unit, offset}));
    walk.skip_attributes(*child);
    if (child->has_children && !walk.jump_to_sibling(*child)) ++depth;
  }
  return crossed;
}

TypeUnits::TypeUnits(const DebugSections& sections, const dwarf::InfoFile& main, Problems& problems)
    : renamed_(sections.order(), Arch()) {
  for (const u64 offset : main.directory().offsets) {
    attempt(problems, [&] {
      const dwarf::UnitHeader header =
          dwarf::read_unit_header(main.section(dwarf::SectionId::info), main.order(), offset);
      if (header.type != dwarf::unit_type::type) return;
      Reader in = main.reader(dwarf::SectionId::info).at(header.first_entry - 8 - header.encoding.offset_size);
      const u64 signature = in.read_u64();
      types_.try_emplace(
          signature, dwarf::EntryReference{&main.unit_at(offset), offset + in.read_sized(header.encoding.offset_size)});
    });
  }
  if (sections.find(".debug_types") != nullptr) attempt(problems, [&] { read_own_section(sections, problems); });
}

/// The section is read as the `.debug_info` of a file of its own.
void TypeUnits::read_own_section(const DebugSections& sections, Problems& problems) {
  for (const std::string_view name : {".debug_types", ".debug_abbrev", ".debug_str", ".debug_line"}) {
    const DebugSection* section = sections.find(name);
    if (section == nullptr) continue;
    const Bytes bytes = section->bytes();
    renamed_.find_or_add(name == ".debug_types" ? ".debug_info" : name, name)
        .add({.stored = bytes, .size = bytes.size()});
  }
  file_ = std::make_unique<dwarf::InfoFile>(renamed_, /*is_split=*/false);
  const DebugSection& section = file_->section(dwarf::SectionId::info);
  for (const u64 offset : dwarf::read_unit_offsets(section, file_->order(), problems)) {
    dwarf::UnitHeader header = dwarf::read_unit_header(section, file_->order(), offset);
    Reader in = file_->reader(dwarf::SectionId::info).at(header.first_entry).take(header.end - header.first_entry);
    const u64 signature = in.read_u64();
    const u64 type = offset + in.read_sized(header.encoding.offset_size);
    header.first_entry = in.offset();
    types_.try_emplace(signature, dwarf::EntryReference{&units_.emplace_back(*file_, header), type});
  }
}

Entry TypeUnits::find(u64 signature) const {
  const auto found = types_.find(signature);
  return found == types_.end() ? Entry() : read_entry(found->second);
}

Entry TypeUnits::follow(const Entry& from, const dwarf::Value& reference) const {
  if (reference.form == dwarf::form::ref_sig8) return find(reference.number);
  const Entry entry = read_entry(from.unit->reference(reference));
  return entry.signature ? find(entry.signature.number) : entry;
}

}  // namespace inspect::odr

// The entries of DWARF that describe types, which lookups jump over.
#pragma once

#include <deque>
#include <unordered_map>

#include "debuginfo/dwarf/unit.h"

namespace inspect::odr {

namespace tag {
using namespace dwarf::tag;
inline constexpr u16 array = 0x01, member = 0x0d, pointer = 0x0f, reference = 0x10, type_alias = 0x16,
                     inheritance = 0x1c, member_pointer = 0x1f, subrange = 0x21, const_type = 0x26, enumerator = 0x28,
                     template_type = 0x2f, template_value = 0x30, volatile_type = 0x35, restrict_type = 0x37,
                     imported_unit = 0x3d, type_unit = 0x41, rvalue_reference = 0x42, template_alias = 0x43,
                     atomic_type = 0x47, template_template = 0x4106, template_pack = 0x4107;
}  // namespace tag

inline bool is_record(u16 code) {
  return code == tag::structure_type || code == tag::class_type || code == tag::union_type;
}

/// One entry, with the attributes that layouts need.
struct Entry {
  const dwarf::Unit* unit = nullptr;
  u64 offset = 0;
  /// 0 if there is no such entry.
  u16 tag = 0;
  /// Where its first child is, or 0.
  u64 children = 0;
  bool is_declaration = false;
  bool is_artificial = false;
  bool is_virtual = false;
  /// A class of Objective-C, whose header need not list all of its members.
  bool is_objective_c = false;
  dwarf::Value name, linkage_name, type, specification, signature, size, location, bit_size, bit_offset,
      data_bit_offset, value, encoding, count, upper_bound, slot, file, line, import;

  std::string_view name_text() const { return unit == nullptr ? std::string_view() : unit->text(name); }
};

/// Throws on damage. A null reference gives no entry.
Entry read_entry(dwarf::EntryReference place);

/// Returns how many entries it crossed.
u64 for_each_child(const Entry& parent, const std::function<void(const Entry&)>& visit);

/// The units of `-fdebug-types-section`, which other entries refer to by a signature.
class TypeUnits {
 public:
  /// Damage is added to `problems`.
  TypeUnits(const DebugSections& sections, const dwarf::InfoFile& main, Problems& problems);

  /// DWARF 4 keeps them in `.debug_types`, so they are not among the main file's units.
  const std::deque<dwarf::Unit>& in_own_section() const { return units_; }

  /// What a reference of `from` leads to. A declaration that stands for a type unit gives that unit's type.
  Entry follow(const Entry& from, const dwarf::Value& reference) const;

 private:
  void read_own_section(const DebugSections& sections, Problems& problems);
  Entry find(u64 signature) const;

  DebugSections renamed_;
  std::unique_ptr<dwarf::InfoFile> file_;
  std::deque<dwarf::Unit> units_;
  std::unordered_map<u64, dwarf::EntryReference> types_;
};

}  // namespace inspect::odr

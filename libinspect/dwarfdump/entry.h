// One debugging entry, read by libdwarf. Every method throws Error if libdwarf fails.
#pragma once

#include <optional>

#include "base/reader.h"
#include "dwarfdump/file.h"

namespace inspect::dwarfdump {

struct Unit;

class Attribute {
 public:
  explicit Attribute(Dwarf_Attribute handle) : handle_(handle, LIBDWARF(dwarf_dealloc_attribute)) {}

  Dwarf_Attribute handle() const { return handle_.get(); }
  u16 name() const;
  u16 form() const;
  bool is_text() const;
  bool is_reference() const;
  bool is_constant() const;

  /// A constant, a flag, or an offset in another section. A negative constant keeps its bits.
  u64 number() const;

 private:
  std::unique_ptr<Dwarf_Attribute_s, void (*)(Dwarf_Attribute)> handle_;
};

/// Cheap to copy. It must not outlive its unit.
class Entry {
 public:
  Entry(const Unit& unit, const File& file, u64 offset, bool is_info);

  const Unit& unit() const { return *unit_; }
  const File& file() const { return *file_; }
  Dwarf_Die handle() const { return handle_.get(); }
  u16 tag() const;
  u64 offset() const;

  /// Calls `visit` with each child until it returns false.
  void for_each_child(const std::function<bool(const Entry&)>& visit) const;

  std::optional<Attribute> find(u16 name) const;
  std::vector<Attribute> attributes() const;

  std::optional<u64> number(u16 name) const;
  std::optional<u64> address(u16 name) const;

  /// Empty if the attribute is absent, or lies in a dwz file that was not found.
  std::string_view text(u16 name) const;
  std::string_view text(const Attribute& attribute) const;
  std::optional<Entry> reference(u16 name) const;
  std::optional<Entry> reference(const Attribute& attribute) const;

  /// This entry if it has the attribute, or else the abstract origin or declaration that has it, or else the last one.
  Entry holder_of(u16 name) const;
  std::string_view name() const { return holder_of(DW_AT_name).text(DW_AT_name); }
  std::string_view linkage_name() const;

 private:
  Entry(const Unit& unit, const File& file, Dwarf_Die handle)
      : unit_(&unit), file_(&file), handle_(handle, LIBDWARF(dwarf_dealloc_die)) {}

  /// For the forms that libdwarf can step over but not read.
  Reader raw_value(const Attribute& attribute) const;

  /// The unit in which the walk began. An entry that was reached by reference may lie in another.
  const Unit* unit_;
  const File* file_;
  std::shared_ptr<Dwarf_Die_s> handle_;
};

/// "compile_unit" for DW_TAG_compile_unit.
std::string tag_name(u16 tag);

}  // namespace inspect::dwarfdump

#pragma once

#include "odr/definition.h"
#include "odr/entries.h"

namespace inspect::odr {

/// Reads the definitions of one unit. Throws on damage.
class LayoutReader {
 public:
  LayoutReader(const dwarf::Unit& unit, const TypeUnits& type_units);

  /// All but the name and the place. `type` is a class, a union or an enumeration that is defined.
  Definition read(const Entry& type);

  /// Whether any child is a template parameter.
  bool has_template_parameters(const Entry& type);

  /// GCC describes a pointer to a member function as an unnamed structure, and Clang as what it is.
  static bool is_member_function_pointer(const Entry& type);

  /// Counts work against what a unit of this size can honestly ask for. Types that hold one another many times over
  /// would otherwise take exponential time.
  void spend(u64 work);

 private:
  Entry underlying(Entry type, u64* elements);
  std::string shape_of(const Entry& type);
  std::string spelling_of(const Entry& type, unsigned depth);
  u64 element_count(const Entry& array);
  void add_member(const Entry& member, const std::string& prefix, u64 start, unsigned depth, Definition& definition);
  void add_child(const Entry& child, Definition& definition);

  const TypeUnits& type_units_;
  u64 work_left_;
};

}  // namespace inspect::odr

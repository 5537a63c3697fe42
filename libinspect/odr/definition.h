// A class or an enumeration, reduced to what every compiler must say alike if the one-definition rule holds.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/bytes.h"

namespace inspect::odr {

/// In the order in which they are compared.
enum class Aspect : u8 { kind, base, member, virtual_function, enumerator, size };

/// As JSON spells it.
std::string_view name_of(Aspect aspect);

/// A base, a member, a virtual function or an enumerator.
struct Item {
  Aspect aspect = Aspect::member;
  std::string name;
  /// A base's or a member's offset in bits, a function's slot, or an enumerator's value.
  u64 position = 0;
  /// 0 unless it is a bit-field.
  u64 width = 0;
  /// A member's type as the source spells it, which is only shown.
  std::string type;
  /// What is compared of that type: it has no typedefs, template arguments or targets of pointers. Empty if unknown.
  std::string shape;
  /// A virtual base, whose offset is found at run time.
  bool is_virtual = false;
  /// An enumerator of which only the low 32 bits are known.
  bool is_cut = false;
};

struct Definition {
  enum class Kind : u8 { record, union_type, enumeration };

  std::string name;
  Kind kind = Kind::record;
  u64 size = 0;
  /// By aspect, and then as they are declared; virtual functions by slot.
  std::vector<Item> items;
  /// The types of a template's value arguments. GCC calls both `Box<1>` and `Box<1L>` the former.
  std::string argument_types;
  /// An `abi_tag` makes another type of the same name, and shows only in the mangled names of its functions. Empty if
  /// it has none, and nothing if it has no such function.
  std::optional<std::string> abi_tag;
  std::string file;
  u64 line = 0;

  /// Of all that is compared.
  u64 hash() const;
};

struct Difference {
  Aspect aspect = Aspect::size;
  /// What each definition has at that place. Nothing if it has no more of the aspect, and for a kind or a size.
  std::optional<Item> first;
  std::optional<Item> second;
};

/// Nothing if they agree, or turn out to be of two types.
std::optional<Difference> first_difference(const Definition& first, const Definition& second);

}  // namespace inspect::odr

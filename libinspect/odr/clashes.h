// Types that two units define differently, in breach of C++'s one-definition rule. Optimised code keeps no copies of
// functions to compare, but its DWARF still has the layouts.
#pragma once

#include "locate/context.h"
#include "object/binary.h"
#include "odr/definition.h"

namespace inspect::odr {

/// One way of defining a type.
struct Variant {
  Definition definition;
  /// The first few objects that have it. A unit of a linked image is `image(unit)`.
  std::vector<std::string> objects;
  u64 object_count = 0;
  /// From the first variant, for the others.
  Difference difference;
};

struct Clash {
  /// Two or more, in the order of their first objects.
  std::vector<Variant> variants;
  /// It is a template with an argument that clashes itself.
  bool is_consequence = false;

  const std::string& name() const { return variants.front().definition.name; }
};

/// An input that has C++, or may have, whose types could not all be compared.
struct Gap {
  enum class Cause : u8 { no_dwarf, no_types, split_type_units, simple_template_names };

  std::string file;
  Cause cause = Cause::no_dwarf;
};

struct TypeReport {
  /// The program's own types come first.
  std::vector<Clash> clashes;
  std::vector<Gap> gaps;
  Problems errors;
  u64 binary_count = 0;
  u64 cxx_unit_count = 0;
  u64 type_count = 0;
  /// The types that have more than one definition, and so were compared.
  u64 compared_count = 0;
};

/// Gives the binaries of the input at `index`, and is called from several threads.
using InputOpener = std::function<std::vector<BinaryPtr>(size_t index, Problems& errors)>;

/// Each binary is let go once it has been read, and only the distinct definitions are kept. Binaries of different
/// formats or architectures are not compared with each other.
TypeReport compare_types(size_t input_count, const InputOpener& open, const SearchContext& search);

}  // namespace inspect::odr

// Which types of a unit have linkage, and what they are called.
#pragma once

#include "odr/definition.h"
#include "odr/entries.h"

namespace inspect::odr {

struct UnitTypes {
  struct Type {
    /// The name in a spelling that compilers share.
    std::string key;
    Definition definition;
    /// For the definition's place, which is worked out only if it is kept.
    dwarf::Value file;
    /// The unit has another type of this name, so the name does not tell types apart.
    bool is_ambiguous = false;
  };

  std::vector<Type> types;
  /// The partial units of dwz that it takes in.
  std::vector<const dwarf::Unit*> imports;
  /// Templates whose names lack their arguments, as under `-gsimple-template-names`.
  u64 unnamed_templates = 0;
};

/// Throws on damage.
UnitTypes read_unit_types(const dwarf::Unit& unit, const TypeUnits& type_units);

}  // namespace inspect::odr

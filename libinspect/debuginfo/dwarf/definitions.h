// Passes over every entry of a unit, for the questions that have no index: variables, and functions by name.
#pragma once

#include "debuginfo/dwarf/unit.h"

namespace inspect::dwarf {

struct Variable {
  u64 address = 0;
  EntryReference entry;
};

/// Adds each variable that has a fixed address.
void add_variables(const Unit& unit, std::vector<Variable>& variables);

struct FunctionDefinition {
  std::string_view name;
  /// As recorded, so for a function that the linker dropped or folded it may be nowhere.
  u64 start = 0;
};

/// Adds each function that the source defines. One that GCC folded into another has an entry and no code.
void add_function_definitions(const Unit& unit, std::vector<FunctionDefinition>& functions);

/// The path of the unit's source file, as the compiler was given it.
std::string_view source_name_of(const Unit& unit);

bool is_produced_by(const Unit& unit, std::string_view producer);

/// Which kinds of entry the unit has, from its abbreviations alone.
bool may_describe(const Unit& unit, u16 wanted_tag);

}  // namespace inspect::dwarf

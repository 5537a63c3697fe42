#include "debuginfo/dwarf/definitions.h"

#include <algorithm>

#include "debuginfo/dwarf/declaration.h"
#include "debuginfo/dwarf/entry_walk.h"
#include "debuginfo/dwarf/ranges.h"

namespace inspect::dwarf {
namespace {

bool is_declaration(const Unit& unit, const Abbreviation& entry) {
  constexpr u16 declaration = 0x3c;
  return std::ranges::count(unit.abbreviations().attributes(entry), declaration, &AttributeSpec::name) != 0;
}

}  // namespace

void add_variables(const Unit& unit, std::vector<Variable>& variables) {
  for (EntryWalk walk(unit, unit.entries()); !walk.at_end();) {
    const u64 offset = walk.offset();
    const Abbreviation* entry = walk.next();
    if (entry == nullptr) continue;
    walk.skip_attributes(*entry);
    // A location is a block, so an entry with no value of variable size has none.
    if (entry->tag != tag::variable || entry->step_count == 0) continue;
    unit.read_entry(offset, [&](u16 name, const Value& value) {
      if (name != at::location) return;
      if (const auto address = unit.fixed_address(value.block())) variables.push_back({*address, {&unit, offset}});
    });
  }
}

void add_function_definitions(const Unit& unit, std::vector<FunctionDefinition>& functions) {
  std::vector<CodeRange> ranges;
  for (EntryWalk walk(unit, unit.entries()); !walk.at_end();) {
    const u64 offset = walk.offset();
    const Abbreviation* entry = walk.next();
    if (entry == nullptr) continue;
    if (entry->tag != tag::subprogram || (!entry->has_code && is_declaration(unit, *entry))) {
      walk.skip_attributes(*entry);
      continue;
    }
    ranges.clear();
    if (entry->has_code) {
      read_ranges(unit, walk.read_code(*entry), ranges);
    } else {
      walk.skip_attributes(*entry);
    }
    functions.push_back({read_name({&unit, offset}).text, ranges.empty() ? ~u64{0} : ranges.front().range.begin});
  }
}

std::string_view source_name_of(const Unit& unit) {
  std::string_view name;
  unit.read_entry(unit.header().first_entry, [&](u16 attribute, const Value& value) {
    if (attribute == at::name) name = unit.text(value);
  });
  return name;
}

bool is_produced_by(const Unit& unit, std::string_view producer) {
  bool is_match = false;
  ignoring_damage([&] { is_match = unit.text(unit.root().producer).starts_with(producer); });
  return is_match;
}

bool may_describe(const Unit& unit, u16 wanted_tag) {
  const std::span<const Abbreviation> all = unit.abbreviations().all();
  return std::ranges::find(all, wanted_tag, &Abbreviation::tag) != all.end();
}

}  // namespace inspect::dwarf

#include "dwarf/definitions.h"

#include <algorithm>

#include "dwarf/declaration.h"
#include "dwarf/entry_walk.h"
#include "dwarf/ranges.h"

namespace inspect::dwarf {
namespace {

namespace op {
constexpr u8 addr = 0x03, plus_uconst = 0x23, addrx = 0xa1, gnu_addr_index = 0xfb;
}

/// An address, with the offset that LLVM adds when it merges globals. Anything more is not a place in the image.
std::optional<u64> fixed_address(const Unit& unit, Bytes expression) {
  if (expression.empty()) return std::nullopt;
  Reader in(expression, unit.file().order(), "a variable's location");
  const u8 first = in.read_u8();
  if (first != op::addr && first != op::addrx && first != op::gnu_addr_index) return std::nullopt;
  u64 address = first == op::addr ? in.read_sized(unit.encoding().address_size) : unit.indexed_address(in.read_uleb());
  if (in.at_end()) return address;
  if (in.read_u8() != op::plus_uconst) return std::nullopt;
  address += in.read_uleb();
  return in.at_end() ? std::optional(address) : std::nullopt;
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
      if (const auto address = fixed_address(unit, value.block())) variables.push_back({*address, {&unit, offset}});
    });
  }
}

void add_function_definitions(const Unit& unit, std::vector<FunctionDefinition>& functions) {
  std::vector<CodeRange> ranges;
  for (EntryWalk walk(unit, unit.entries()); !walk.at_end();) {
    const u64 offset = walk.offset();
    const Abbreviation* entry = walk.next();
    if (entry == nullptr) continue;
    if (entry->tag != tag::subprogram || !entry->has_code) {
      walk.skip_attributes(*entry);
      continue;
    }
    read_ranges(unit, walk.read_code(*entry), ranges);
    functions.push_back({read_name({&unit, offset}).text, ranges.empty() ? ~u64{0} : ranges.front().range.begin});
  }
}

bool may_describe(const Unit& unit, u16 wanted_tag) {
  const std::span<const Abbreviation> all = unit.abbreviations().all();
  return std::ranges::find(all, wanted_tag, &Abbreviation::tag) != all.end();
}

}  // namespace inspect::dwarf

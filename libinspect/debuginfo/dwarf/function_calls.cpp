#include "debuginfo/dwarf/function_calls.h"

#include "debuginfo/dwarf/declaration.h"
#include "debuginfo/dwarf/entry_walk.h"
#include "debuginfo/dwarf/ranges.h"

namespace inspect::dwarf {
namespace {

namespace call_at {
constexpr u16 all_calls = 0x7a, all_tail_calls = 0x7c, return_pc = 0x7d, origin = 0x7f, pc = 0x81, tail_call = 0x82;
constexpr u16 gnu_tail_call = 0x2115, gnu_all_tail_calls = 0x2116, gnu_all_source_calls = 0x2118;
}  // namespace call_at

bool is_flag_set(const Value& value) { return value.form == form::flag_present || value.number != 0; }

void read_call_target(EntryReference origin, DescribedCall& call) {
  call.target_name = read_name(origin).text;
  CodeAttributes code;
  origin.unit->read_entry(origin.offset, [&](u16 name, const Value& value) { code.note(name, value); });
  std::vector<CodeRange> ranges;
  read_ranges(*origin.unit, code, ranges);
  // The copy of an inline function that the linker dropped is left at 0.
  if (!ranges.empty() && ranges[0].anchor != 0) call.target = ranges[0].range.begin;
}

DescribedCall read_described_call(const Unit& unit, u64 offset) {
  DescribedCall call;
  Value after, exact, origin;
  unit.read_entry(offset, [&](u16 name, const Value& value) {
    if (name == call_at::return_pc || name == at::low_pc) after = value;
    if (name == call_at::pc) exact = value;
    if (name == call_at::origin || name == at::abstract_origin) origin = value;
    if (name == call_at::tail_call || name == call_at::gnu_tail_call) call.is_tail_call = is_flag_set(value);
  });
  call.is_exact = !after;
  if (after || exact) call.address = unit.code_address(after ? after : exact);
  if (const EntryReference target = unit.reference(origin); target.unit != nullptr) read_call_target(target, call);
  return call;
}

}  // namespace

FunctionCalls read_function_calls(const Unit& unit, const Function& function) {
  FunctionCalls found{.start = function.start};
  unit.read_entry(function.entry, [&](u16 name, const Value& value) {
    const bool is_claim = (name >= call_at::all_calls && name <= call_at::all_tail_calls) ||
                          (name >= call_at::gnu_all_tail_calls && name <= call_at::gnu_all_source_calls);
    found.has_every_tail_call |= is_claim && is_flag_set(value);
  });
  EntryWalk walk(unit, unit.entry_at(function.entry));
  u64 depth = 0;
  // A nested function's calls are its own. This is the depth of the one that is being passed over, or 0.
  u64 nested_at = 0;
  do {
    const u64 offset = walk.offset();
    const Abbreviation* entry = walk.next();
    if (entry == nullptr) {
      if (--depth == nested_at) nested_at = 0;
      continue;
    }
    walk.skip_attributes(*entry);
    if (nested_at == 0 && (entry->tag == tag::call_site || entry->tag == tag::gnu_call_site))
      found.calls.push_back(read_described_call(unit, offset));
    if (!entry->has_children) continue;
    if (nested_at == 0 && entry->tag == tag::subprogram) nested_at = depth;
    ++depth;
  } while (depth > 0 && !walk.at_end());
  return found;
}

}  // namespace inspect::dwarf

#include "link/inputs/assignments.h"

namespace inspect::link {

void ScriptAssignments::add_new() {
  for (; seen_ < link_.script.assignments.size(); ++seen_) {
    if (!link_.script.assignments[seen_].is_provided) add(link_.script.assignments[seen_]);
  }
}

void ScriptAssignments::add_provided() {
  for (const Assignment& assignment : link_.script.assignments) {
    if (assignment.is_provided) add(assignment);
  }
}

void ScriptAssignments::add(const Assignment& assignment) {
  const u32 index = assignment.symbol.empty() ? none : graph_.intern_copy(assignment.symbol);
  if (assignment.is_provided && index != none && graph_.globals[index].is_defined_here()) return;
  auto object = std::make_shared<ObjectFile>();
  object->atoms.push_back({.traits = trait::allocated | trait::assignment});
  const u32 file = resolver_.add({.path = assignment.place, .object = std::move(object)});
  const u32 atom = graph_.files[file].first_atom;
  const bool is_used = !assignment.is_provided || index == none || graph_.globals[index].is_mentioned;
  if (is_used) resolver_.load(file);
  if (index != none) {
    Global& global = graph_.globals[index];
    global.definition = Definition::script;
    global.file = file;
    global.atom = atom;
  }
  if (!is_used) return;
  for (const std::string& name : assignment.reads) {
    const u32 read = graph_.intern_copy(name);
    graph_.globals[read].is_mentioned = true;
    resolver_.add_edge({{atom}, {read, true}});
    resolver_.want(read);
    // A longer expression may read it only if it is defined.
    const bool is_alias = !assignment.has_arithmetic && index != none && !assignment.is_provided;
    if (is_alias && link_.format() == Format::elf) link_.options.required.push_back(name);
  }
}

}  // namespace inspect::link

#include "link/collection/failures.h"

#include <algorithm>
#include <set>

#include "link/collection/binding.h"
#include "link/tables/bounds.h"
#include "support/error.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect::link {
namespace {

/// Linkers define symbols of their own, but only under names that a program must not use.
bool could_come_from_linker(std::string_view name) {
  if (is_listed(name, "_Z* __Z* ?* __imp_*")) return false;
  return !is_identifier(name) || name.starts_with('_') || is_listed(name, "end etext edata");
}

/// If a library needs one that is not on the command, a linker or the loader may find its symbols there.
bool links_all_dependencies(const Graph& graph, const LinkedFile& library) {
  return std::ranges::all_of(library.object->dependencies, [&](std::string_view name) {
    return std::ranges::any_of(graph.files, [&](const LinkedFile& file) {
      return file.is_loaded() && (file.object->soname == name || base_name(file.path) == name);
    });
  });
}

bool is_unresolved(const Collection& collection, u32 index) {
  const Options& options = collection.link.options;
  const Graph& graph = collection.link.graph;
  const Global& global = graph.globals[index];
  if (global.definition != Definition::undefined || !global.is_wanted) return false;
  const bool is_read = collection.marks.is_read[index] || collection.rules.dead_code_needs_definitions;
  const bool objects_need_it = global.is_required && is_read && !allows_undefined_symbols(options);
  const bool library_needs_it = global.is_required_by_library && collection.rules.checks_library_references &&
                                !options.allows_library_undefined.value_or(options.output != OutputKind::program) &&
                                links_all_dependencies(graph, graph.files[global.needed_by]);
  const bool command_needs_it = std::ranges::count(options.required, global.name) != 0;
  return (objects_need_it || library_needs_it || command_needs_it) && !could_come_from_linker(global.name);
}

bool has_no_op_initializer(const Graph& graph) {
  for (u32 atom = 0; atom < graph.atoms.size(); ++atom) {
    const bool is_empty = graph.atoms[atom].section == ".init_array" && graph.atoms[atom].size == 0;
    if (is_empty && !graph.arrows_from(atom).empty()) return true;
  }
  return false;
}

/// What this linker refuses, and another would take.
void add_refusals(const Collection& collection, Words& failures) {
  const Link& link = collection.link;
  const Rules& rules = collection.rules;
  for (const std::string& option : link.options.disputed) {
    if (!is_listed(option, rules.rejected_options)) continue;
    failures.push_back(fmt::format("{} rejects {}", collection.linker.id(), option));
  }
  if (link.script.has_layout && !rules.reads_layout_scripts) failures.emplace_back("mold rejects SECTIONS in a script");
  if (link.options.collects && link.options.output == OutputKind::relocatable) {
    const bool has_root = !link.entry().empty() || !link.forced_symbols.empty() || link.options.keeps_exportable;
    if (!rules.collects_partial_links) failures.emplace_back("gold rejects -r with --gc-sections");
    if (rules.partial_links_need_root && !has_root) failures.emplace_back("-r with --gc-sections needs -e or -u");
  }
  if (rules.crashes_on_no_op_initializer && has_no_op_initializer(link.graph)) {
    failures.emplace_back("gold stops with an internal error on a relocation in an empty .init_array");
  }
}

}  // namespace

ExpectedFailures find_failures(const Collection& collection) {
  const Link& link = collection.link;
  ExpectedFailures failures;
  add_refusals(collection, failures.refusals);
  // Apple's linkers allow a duplicate that dead stripping removes, which the model does not follow.
  if (!link.options.allows_duplicates && link.format() != Format::macho) {
    const std::set<u32> distinct(link.graph.duplicates.begin(), link.graph.duplicates.end());
    failures.duplicates.assign(distinct.begin(), distinct.end());
  }
  for (u32 global = 0; global < link.graph.globals.size() && knows_every_definition(link); ++global) {
    if (is_unresolved(collection, global)) failures.undefined.push_back(global);
  }
  return failures;
}

bool knows_every_definition(const Link& link) {
  // What a Mach-O program may import is spread over re-exported and auto-linked libraries, which are not followed.
  return link.format() != Format::macho && link.unread_libraries.empty();
}

}  // namespace inspect::link

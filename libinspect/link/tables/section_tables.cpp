#include "link/tables/section_tables.h"

#include <algorithm>
#include <map>

#include "link/tables/assigned_bounds.h"
#include "link/tables/bounds.h"
#include "support/name_set.h"
#include "support/text.h"

namespace inspect::link {
namespace {

/// A function or variable may happen to be called `__stop_timer`.
bool is_ordinary(const Global& global) {
  return global.is_function || (global.is_defined_here() && global.definition != Definition::script);
}

/// The bounds of these mark a region of ordinary code or data, and no table.
bool is_compilers_segment(std::string_view name) {
  return is_among(name, {"__PAGEZERO", starting("__TEXT"), "__DATA", "__DATA_CONST", "__DATA_DIRTY", starting("__AUTH"),
                         starting("__OBJC"), "__LINKEDIT"});
}

std::string_view segment_of(const Atom& atom) { return atom.section.substr(0, atom.section.find(',')); }

/// A library's bounds are its own affair, unless this link has entries for them or they are left undefined.
bool concerns_only_libraries(const Graph& graph, const Table& table) {
  return table.entries.empty() && std::ranges::none_of(table.bounds, [&](u32 index) {
           const Global& bound = graph.globals[index];
           return bound.is_mentioned || (bound.is_required_by_library && bound.definition == Definition::undefined);
         });
}

std::vector<Table> name_tables(const Graph& graph, Format format) {
  std::map<std::string, std::vector<u32>> bounds;
  for (u32 index = 0; index < graph.globals.size(); ++index) {
    const Global& global = graph.globals[index];
    if ((!global.is_mentioned && global.needed_by == none) || is_ordinary(global)) continue;
    const std::optional<BoundName> bound = parse_bound(global.name, format);
    if (bound && !(bound->is_segment && is_compilers_segment(bound->section))) bounds[bound->section].push_back(index);
  }
  std::vector<Table> tables;
  tables.reserve(bounds.size());
  for (auto& [name, globals] : bounds) {
    const bool is_segment = format == Format::macho && name.find(',') == std::string::npos;
    tables.push_back({.name = name, .bounds = std::move(globals), .output = name, .is_segment = is_segment});
  }
  return tables;
}

std::string bounded_name(const Link& link, u32 atom) {
  const std::string_view output = link.output_of(atom);
  return link.options.bounds_any_name ? as_identifier(output) : std::string(output);
}

void add_entries(const Link& link, std::vector<Table>& tables) {
  const Graph& graph = link.graph;
  std::unordered_multimap<std::string_view, Table*> by_name;
  std::vector<std::vector<Table*>> by_placement(link.script.placements.size());
  for (Table& table : tables) {
    by_name.emplace(table.name, &table);
    if (table.output != table.name) by_name.emplace(table.output, &table);
    if (!table.range) continue;
    for (u32 index = table.range->first; index < table.range->second; ++index) by_placement[index].push_back(&table);
  }
  // Most sections of a large link have a compiler's name, which need not be looked up.
  const bool has_ordinary_name =
      std::ranges::any_of(by_name, [](const auto& named) { return is_ordinary_section(named.first); });
  const bool has_segments = std::ranges::any_of(tables, &Table::is_segment);
  for (u32 atom = 0; atom < graph.atoms.size(); ++atom) {
    if (!graph.is_section(atom)) continue;
    const auto add = [&](Table* table) {
      if (table->entries.empty() || table->entries.back() != atom) table->entries.push_back(atom);
    };
    const auto add_named = [&](std::string_view name) {
      for (auto [next, end] = by_name.equal_range(name); next != end; ++next) add(next->second);
    };
    const u32 placement = graph.atoms[atom].placement;
    if (has_ordinary_name || !graph.atoms[atom].has(trait::ordinary)) add_named(graph.atoms[atom].section);
    if (has_segments) add_named(segment_of(graph.atoms[atom]));
    if (placement != none || link.options.bounds_any_name) add_named(bounded_name(link, atom));
    if (placement != none) std::ranges::for_each(by_placement[placement], add);
  }
}

}  // namespace

std::vector<Table> find_section_tables(const Link& link) {
  std::vector<Table> tables = name_tables(link.graph, link.format());
  if (tables.empty()) return tables;
  follow_assigned_bounds(link.script, tables);
  add_entries(link, tables);
  std::erase_if(tables, [&](const Table& table) { return concerns_only_libraries(link.graph, table); });
  return tables;
}

bool is_in_bounded_section(const Link& link, const Table& table, u32 atom) {
  if (table.is_segment) return segment_of(link.graph.atoms[atom]) == table.name;
  return bounded_name(link, atom) == table.output;
}

}  // namespace inspect::link

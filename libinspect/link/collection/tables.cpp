#include "link/collection/tables.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "link/collection/bounds.h"

namespace inspect::gc {
namespace {

/// A function or variable may happen to be called `__stop_timer`.
bool is_ordinary(const Global& global) {
  return global.is_function || (global.is_defined_here() && global.definition != Definition::script);
}

std::vector<Table> name_tables(const Graph& graph, bool is_macho) {
  std::map<std::string, std::vector<u32>> bounds;
  for (u32 index = 0; index < graph.globals.size(); ++index) {
    const Global& global = graph.globals[index];
    if (!global.is_mentioned || is_ordinary(global)) continue;
    const std::optional<BoundName> bound = parse_bound(global.name, is_macho);
    if (bound && !bound->is_segment) bounds[bound->section].push_back(index);
  }
  std::vector<Table> tables;
  tables.reserve(bounds.size());
  for (auto& [name, globals] : bounds) tables.push_back({.name = name, .bounds = std::move(globals), .output = name});
  return tables;
}

void follow_assignments(const Link& link, std::vector<Table>& tables) {
  std::unordered_map<std::string_view, const Assignment*> by_symbol;
  for (const Assignment& assignment : link.script.assignments) by_symbol[assignment.symbol] = &assignment;
  for (Table& table : tables) {
    const auto start = by_symbol.find("__start_" + table.name);
    const auto stop = by_symbol.find("__stop_" + table.name);
    if (start == by_symbol.end() && stop == by_symbol.end()) continue;
    const Assignment& first = *(start != by_symbol.end() ? start : stop)->second;
    const bool has_both = start != by_symbol.end() && stop != by_symbol.end();
    if (!first.address_of.empty()) {
      table.output = first.address_of;
    } else if (has_both && first.position && stop->second->position) {
      table.range = {*first.position, *stop->second->position};
    } else if (!first.position || !link.script.output_sections.contains(table.name)) {
      table.gap = fmt::format("{}: the value of {} is not worked out", first.place, first.symbol);
    }
  }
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
  for (u32 atom = 0; atom < graph.atoms.size(); ++atom) {
    if (!graph.is_section(atom)) continue;
    const auto add = [&](Table* table) {
      if (table->entries.empty() || table->entries.back() != atom) table->entries.push_back(atom);
    };
    const auto add_named = [&](std::string_view name) {
      for (auto [next, end] = by_name.equal_range(name); next != end; ++next) add(next->second);
    };
    const u32 placement = graph.atoms[atom].placement;
    add_named(graph.atoms[atom].section);
    if (placement != none || link.options.bounds_any_name) add_named(bounded_name(link, atom));
    if (placement != none) std::ranges::for_each(by_placement[placement], add);
  }
}

void add_readers(const Graph& graph, std::vector<Table>& tables) {
  std::vector<Table*> by_global(graph.globals.size());
  for (Table& table : tables) {
    for (const u32 bound : table.bounds) by_global[bound] = &table;
  }
  for (u32 atom = 0; atom < graph.atoms.size(); ++atom) {
    if (!graph.is_in_link(atom)) continue;
    for (const Arrow arrow : graph.arrows_from(atom)) {
      Table* table = arrow.is_to_global ? by_global[arrow.target] : nullptr;
      if (table != nullptr && (table->readers.empty() || table->readers.back() != atom)) table->readers.push_back(atom);
    }
  }
}

}  // namespace

bool Table::encloses(const Link& link, u32 atom) const {
  const u32 placement = link.graph.atoms[atom].placement;
  return range ? range->first <= placement && placement < range->second : bounded_name(link, atom) == output;
}

std::vector<Table> find_tables(const Link& link, bool is_macho) {
  const Graph& graph = link.graph;
  std::vector<Table> tables = name_tables(graph, is_macho);
  if (tables.empty()) return tables;
  follow_assignments(link, tables);
  add_entries(link, tables);
  add_readers(graph, tables);
  for (Table& table : tables) {
    std::ranges::stable_sort(table.entries, {}, [&](u32 atom) {
      return std::tuple(!graph.file_of(atom).is_loaded(), graph.atoms[atom].placement, graph.file_of(atom).rank);
    });
    for (const u32 atom : table.entries) {
      const u32 placement = graph.atoms[atom].placement;
      if (placement == none || !link.script.placements[placement].is_conditional) continue;
      table.gap = link.script.placements[placement].place + ": a rule that depends on section flags is not modelled";
    }
  }
  return tables;
}

}  // namespace inspect::gc

#include "link/tables/tables.h"

#include <algorithm>

#include "link/tables/implicit_tables.h"
#include "link/tables/lookup_tables.h"
#include "link/tables/marker_tables.h"
#include "link/tables/script_tables.h"
#include "link/tables/section_tables.h"
#include "support/error.h"

namespace inspect::link {
namespace {

using TablesByGlobal = std::unordered_multimap<u32, Table*>;

/// Code that reads `count` reads the table too, if the script says `count = (end - start) / 4`.
void add_derived_symbols(const Link& link, TablesByGlobal& by_global) {
  for (const Assignment& assignment : link.script.assignments) {
    const u32 derived = link.graph.find(assignment.symbol);
    if (derived == none || assignment.position || by_global.contains(derived)) continue;
    std::set<Table*> tables;
    for (const std::string& name : assignment.reads) {
      for (auto [next, end] = by_global.equal_range(link.graph.find(name)); next != end; ++next) {
        if (next->second->kind == TableKind::script_symbols) tables.insert(next->second);
      }
    }
    if (tables.size() == 1) by_global.emplace(derived, *tables.begin());
  }
}

void add_readers_of_bounds(const Link& link, std::vector<Table>& tables) {
  const Graph& graph = link.graph;
  TablesByGlobal by_global;
  for (Table& table : tables) {
    for (const u32 bound : table.bounds) by_global.emplace(bound, &table);
  }
  if (by_global.empty()) return;
  add_derived_symbols(link, by_global);
  // A large link has millions of arrows, and few of them lead to a bound.
  std::vector<bool> is_bound(graph.globals.size());
  for (const auto& [global, table] : by_global) is_bound[global] = true;
  for (u32 atom = 0; atom < graph.atoms.size(); ++atom) {
    if (!graph.is_in_link(atom)) continue;
    for (const Arrow arrow : graph.arrows_from(atom)) {
      if (!arrow.is_to_global || !is_bound[arrow.target]) continue;
      for (auto [next, end] = by_global.equal_range(arrow.target); next != end; ++next) {
        Table& table = *next->second;
        // Some linkers keep every assignment, which does not show that the program uses its result.
        if (table.kind == TableKind::script_symbols && !graph.is_section(atom)) continue;
        if (table.readers.empty() || table.readers.back() != atom) table.readers.push_back(atom);
      }
    }
  }
}

void put_in_link_order(const Graph& graph, Table& table) {
  std::ranges::stable_sort(table.entries, {}, [&](u32 atom) {
    const std::string_view sorted_name = table.kind == TableKind::markers ? graph.atoms[atom].section : "";
    return std::tuple(!graph.file_of(atom).is_loaded(), graph.atoms[atom].placement, sorted_name,
                      graph.file_of(atom).rank);
  });
}

void note_conditional_placements(const Link& link, Table& table) {
  for (const u32 atom : table.entries) {
    const u32 placement = link.graph.atoms[atom].placement;
    if (placement == none || !link.script.placements[placement].is_conditional) continue;
    table.gap = link.script.placements[placement].place + ": a rule that depends on section flags is not modelled";
  }
}

void make_names_unique(std::vector<Table>& tables) {
  std::unordered_map<std::string, unsigned> counts;
  for (Table& table : tables) {
    if (const unsigned count = ++counts[table.name]; count > 1) table.name += fmt::format(" ({})", count);
  }
}

}  // namespace

bool Table::encloses(const Link& link, u32 entry) const {
  const u32 placement = link.graph.atoms[entry].placement;
  if (range) return range->first <= placement && placement < range->second;
  return kind != TableKind::section_bounds || is_in_bounded_section(link, *this, entry);
}

const Global* Table::bound_needed_by_library(const Graph& graph) const {
  const auto found = std::ranges::find_if(bounds, [&](u32 bound) { return graph.globals[bound].needed_by != none; });
  return found == bounds.end() ? nullptr : &graph.globals[*found];
}

std::vector<Table> find_tables(const Link& link) {
  std::vector<Table> tables = find_section_tables(link);
  // A partial link leaves the layout, and so every other kind of table, to a later one.
  const bool is_final = link.options.output != OutputKind::relocatable;
  if (is_final) add_script_tables(link, tables);
  add_readers_of_bounds(link, tables);
  if (is_final) {
    drop_copied_regions(link, tables);
    add_marker_tables(link, tables);
    add_lookup_tables(link, tables);
    add_implicit_tables(link, tables);
  }
  for (Table& table : tables) {
    put_in_link_order(link.graph, table);
    note_conditional_placements(link, table);
    if (table.kind != TableKind::implicit && !link.options.moving_option.empty()) {
      table.gap = fmt::format("the option {} is not modelled", link.options.moving_option);
    }
  }
  std::ranges::stable_sort(tables, {}, [](const Table& table) { return std::tie(table.kind, table.name); });
  make_names_unique(tables);
  return tables;
}

}  // namespace inspect::link

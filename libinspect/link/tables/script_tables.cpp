#include "link/tables/script_tables.h"

#include <algorithm>
#include <map>

#include "link/limits.h"
#include "link/tables/bounds.h"
#include "link/tables/regions.h"
#include "support/name_set.h"
#include "support/text.h"

namespace inspect::link {
namespace {

/// Placements, as [first, last).
using Span = std::pair<u32, u32>;

std::map<std::string_view, Span> spans_of_outputs(const Script& script) {
  std::map<std::string_view, Span> spans;
  for (u32 index = 0; index < script.placements.size(); ++index) {
    spans.try_emplace(script.placements[index].output, index, index).first->second.second = index + 1;
  }
  return spans;
}

/// A symbol that stands for a place in the layout.
struct ScriptSymbol {
  const Assignment* assignment = nullptr;
  u32 global = none;
  /// How many placements come before it.
  u32 position = 0;
  SidedName name;
  bool is_mentioned = false;
  /// Its name pairs it with another symbol, and they enclose a region.
  bool bounds_region = false;
};

struct SymbolPair {
  const ScriptSymbol* start = nullptr;
  const ScriptSymbol* end = nullptr;

  u32 width() const { return end->position - start->position; }
};

/// A script does not say which of its symbols belong together, so they are paired by name and then by place.
class SymbolPairer {
 public:
  explicit SymbolPairer(const Link& link) : link_(link), regions_before_{0} {
    for (const bool is_region : find_regions(link)) regions_before_.push_back(regions_before_.back() + is_region);
    find_symbols();
    read_one_letter_sides();
    pair_by_name();
    pair_neighbours();
    std::ranges::stable_sort(pairs_, {}, &SymbolPair::width);
  }

  /// The narrowest first.
  const std::vector<SymbolPair>& pairs() const { return pairs_; }

 private:
  void find_symbols() {
    const std::map<std::string_view, Span> spans = spans_of_outputs(link_.script);
    for (const Assignment& assignment : link_.script.assignments) {
      const u32 global = link_.graph.find(assignment.symbol);
      if (global == none || link_.graph.globals[global].definition != Definition::script) continue;
      if (const std::optional<u32> position = position_of(assignment, spans)) {
        symbols_.push_back(
            {&assignment, global, *position, parse_side(assignment.symbol), link_.graph.globals[global].is_mentioned});
      }
    }
    std::ranges::stable_sort(symbols_, {}, &ScriptSymbol::position);
  }

  /// A size, such as `. - start` or `SIZEOF(.table)`, tells a reader where the end is, and so counts as that end.
  static std::optional<u32> position_of(const Assignment& value, const std::map<std::string_view, Span>& spans) {
    if (value.position) return !value.has_arithmetic || value.reads.size() == 1 ? value.position : std::nullopt;
    if (const auto sized = spans.find(value.size_of); sized != spans.end()) return sized->second.second;
    const auto addressed = spans.find(value.address_of);
    if (addressed == spans.end() || value.has_arithmetic) return std::nullopt;
    return addressed->second.first;
  }

  /// `_sdata` and `_edata` are a start and an end. A name alone does not show that, since `_extra` is neither.
  void read_one_letter_sides() {
    std::map<std::string, ScriptSymbol*> by_stem;
    for (ScriptSymbol& symbol : symbols_) {
      if (symbol.name.side == Side::neither) by_stem[symbol.name.stem] = &symbol;
    }
    for (const auto& [stem, symbol] : by_stem) {
      if (!stem.starts_with('e')) continue;
      const auto start = by_stem.find("s" + stem.substr(1));
      if (start != by_stem.end()) start->second->name = {Side::start, stem.substr(1)};
      if (start != by_stem.end() || is_among(stem, {"etext", "erodata", "edata", "ebss"})) {
        symbol->name = {Side::end, stem.substr(1)};
      }
    }
  }

  bool holds_region(u32 first, u32 last) const { return regions_before_[last] != regions_before_[first]; }

  void add_pair(const ScriptSymbol& start, const ScriptSymbol& end) {
    const bool is_used = start.is_mentioned || end.is_mentioned;
    if (is_used && start.position < end.position && !holds_region(start.position, end.position)) {
      pairs_.push_back({&start, &end});
    }
  }

  void pair_by_name() {
    std::map<std::string_view, ScriptSymbol*> starts;
    for (ScriptSymbol& symbol : symbols_) {
      if (symbol.name.side != Side::end) starts[symbol.name.stem] = &symbol;
      const auto start = starts.find(symbol.name.stem);
      if (symbol.name.side != Side::end || start == starts.end()) continue;
      start->second->bounds_region = symbol.bounds_region = holds_region(start->second->position, symbol.position);
      add_pair(*start->second, symbol);
    }
  }

  /// Two symbols with no other between them, around all or part of one output section.
  void pair_neighbours() {
    const ScriptSymbol* start = nullptr;
    for (auto first = symbols_.begin(); first != symbols_.end();) {
      const auto last = std::ranges::upper_bound(symbols_, first->position, {}, &ScriptSymbol::position);
      const auto end = std::find_if(first, last, [&](const ScriptSymbol& symbol) {
        return start != nullptr && (start->is_mentioned || symbol.is_mentioned) && go_together(*start, symbol);
      });
      if (end != last) add_pair(*start, *end);
      for (start = nullptr; first != last; ++first) {
        const bool can_start = first->name.side != Side::end && !first->bounds_region;
        if (can_start && (start == nullptr || first->is_mentioned || !start->is_mentioned)) start = &*first;
      }
    }
  }

  bool go_together(const ScriptSymbol& start, const ScriptSymbol& end) const {
    const std::vector<Placement>& placements = link_.script.placements;
    if (end.bounds_region || placements[start.position].output != placements[end.position - 1].output) return false;
    // Inside one section, each level of a table may end where the next starts, as Linux's initcalls do.
    if (!start.assignment->output.empty() && start.assignment->output == end.assignment->output) return true;
    if (end.name.side == Side::start) return false;
    return (start.name.side == Side::start && end.name.side == Side::end) || (start.is_mentioned && end.is_mentioned);
  }

  const Link& link_;
  /// By position: how many of the placements before it are regions.
  std::vector<u32> regions_before_;
  /// By position, and then in the script's order.
  std::vector<ScriptSymbol> symbols_;
  std::vector<SymbolPair> pairs_;
};

/// By placement: the index of the narrowest new table that it is part of, or `none`.
std::vector<u32> add_tables_of_pairs(const Link& link, std::vector<Table>& tables) {
  std::vector<u32> owners(link.script.placements.size(), none);
  std::set<u32> unclaimed;
  for (u32 placement = 0; placement < owners.size(); ++placement) unclaimed.insert(unclaimed.end(), placement);
  for (const Table& table : tables) {
    for (const u32 entry : table.gap.empty() ? table.entries : std::vector<u32>()) {
      unclaimed.erase(link.graph.atoms[entry].placement);
    }
  }
  const SymbolPairer pairer(link);
  for (const auto& [start, end] : pairer.pairs()) {
    const auto first = unclaimed.lower_bound(start->position);
    const auto last = unclaimed.lower_bound(end->position);
    const bool has_linkers_names =
        start->assignment->symbol.starts_with("__start_") && end->assignment->symbol.starts_with("__stop_");
    if (first == last || has_linkers_names) continue;
    std::for_each(first, last, [&](u32 placement) { owners[placement] = static_cast<u32>(tables.size()); });
    unclaimed.erase(first, last);
    tables.push_back({.kind = TableKind::script_symbols,
                      .name = start->assignment->symbol + ".." + end->assignment->symbol,
                      .bounds = {start->global, end->global},
                      .range = Span(start->position, end->position),
                      .output = link.script.placements[start->position].output});
  }
  return owners;
}

/// The first rule that matches a section takes it, so `*(.rodata*)` takes the entries of a later `*(.rodata.cmds)`.
void add_misplaced_entries(const Link& link, const std::vector<u32>& owners, std::vector<Table>& tables) {
  const std::vector<Placement>& placements = link.script.placements;
  std::vector<std::pair<std::string_view, u32>> patterns;
  for (u32 index = 0; index < owners.size(); ++index) {
    if (owners[index] == none || placements[index].file != "*" || !placements[index].excluded_files.empty()) continue;
    for (const SectionPattern& pattern : placements[index].sections) {
      const bool is_exposed = is_ordinary_section(pattern.glob) && pattern.excluded_files.empty();
      if (is_exposed && patterns.size() < max_exposed_patterns) patterns.emplace_back(pattern.glob, index);
    }
  }
  for (u32 index = 0; !patterns.empty() && index < link.graph.atoms.size(); ++index) {
    const Atom& atom = link.graph.atoms[index];
    const auto meant = std::ranges::find_if(patterns, [&](const auto& pattern) {
      return atom.placement < pattern.second && matches_glob(pattern.first, atom.section);
    });
    if (meant != patterns.end() && link.graph.is_in_link(index) &&
        gathers_ordinary_sections(placements[atom.placement])) {
      tables[owners[meant->second]].entries.push_back(index);
    }
  }
}

/// Whether the reader also takes the load address of the output section, as a loop that copies it to RAM must.
bool reads_load_address(const Link& link, const std::string& output, u32 reader) {
  const auto [first, last] = link.script.load_symbols.equal_range(output);
  return std::ranges::any_of(link.graph.arrows_from(reader), [&, first = first, last = last](Arrow arrow) {
    return arrow.is_to_global && std::any_of(first, last, [&](const auto& load) {
             return link.graph.globals[arrow.target].name == load.second;
           });
  });
}

}  // namespace

void add_script_tables(const Link& link, std::vector<Table>& tables) {
  if (!link.script.has_layout) return;
  const std::vector<u32> owners = add_tables_of_pairs(link, tables);
  for (u32 index = 0; index < link.graph.atoms.size(); ++index) {
    const Atom& atom = link.graph.atoms[index];
    if (atom.placement == none || owners[atom.placement] == none) continue;
    // Archives leave out constructors and destructors all the time. Those that matter are registrations.
    const bool runs_with_its_member =
        atom.has(trait::constructors | trait::initializer) || atom.section.starts_with(".dtors");
    if (link.graph.file_of(index).is_loaded() || !runs_with_its_member) {
      tables[owners[atom.placement]].entries.push_back(index);
    }
  }
  add_misplaced_entries(link, owners, tables);

  // A script may pair `__start_X` with an end of another name, which makes it a table of this kind instead.
  std::set<u32> paired;
  for (const Table& table : tables) {
    if (table.kind == TableKind::script_symbols) paired.insert(table.bounds.begin(), table.bounds.end());
  }
  std::erase_if(tables, [&](const Table& table) {
    if (table.kind == TableKind::script_symbols) return table.entries.empty();
    return !table.gap.empty() && table.bounds.size() == 1 && paired.contains(table.bounds[0]);
  });
}

void drop_copied_regions(const Link& link, std::vector<Table>& tables) {
  const std::map<std::string_view, Span> spans = spans_of_outputs(link.script);
  for (Table& table : tables) {
    if (table.kind != TableKind::script_symbols || spans.at(table.output) != table.range) continue;
    std::erase_if(table.readers, [&](u32 reader) { return reads_load_address(link, table.output, reader); });
  }
  std::erase_if(tables, [&](const Table& table) {
    return table.kind == TableKind::script_symbols && table.readers.empty() &&
           table.bound_needed_by_library(link.graph) == nullptr;
  });
}

}  // namespace inspect::link

#include "link/diagnosis/remedies.h"

#include <algorithm>

#include "link/diagnosis/edits.h"
#include "link/inputs/placement.h"
#include "link/limits.h"
#include "support/error.h"
#include "support/text.h"

namespace inspect::link {
namespace {

std::vector<u32> lost_entries(const Table& table, const Outcome& outcome, Fate fate) {
  std::vector<u32> atoms;
  for (size_t index = 0; outcome.is_read && index < table.entries.size(); ++index) {
    if (outcome.verdicts[index].is_lost && outcome.verdicts[index].fate == fate) atoms.push_back(table.entries[index]);
  }
  return atoms;
}

void repair_placement(const Table& table, const std::vector<u32>& atoms, Link& link, Edits& edits) {
  if (atoms.empty()) return;
  const std::string rule = keep_rule_for(link.graph, atoms);
  const u32 wrong = link.graph.atoms[atoms[0]].placement;
  edits.emplace_back(table.range ? Change::put_between_bounds : Change::add_bounded_section, rule, table.output,
                     wrong == none ? "" : link.script.placements[wrong].place);
  const auto placement = table.range ? table.range->first : static_cast<u32>(link.script.placements.size());
  link.script.placements.push_back({.output = table.output});
  for (const u32 atom : atoms) {
    link.graph.atoms[atom].placement = placement;
    link.graph.atoms[atom].traits |= trait::script_keep;
  }
}

/// gold takes a library's bounds even when the program declares its own hidden, so the library must change.
void repair_bounds(const Table& table, Link& link, Edits& edits) {
  std::string library;
  for (const u32 bound : table.bounds) {
    Global& global = link.graph.globals[bound];
    if (global.definition != Definition::library) continue;
    library = link.graph.files[global.file].path;
    global.definition = Definition::undefined;
  }
  if (library.empty()) return;
  edits.emplace_back(Change::hide_library_bounds, library);
}

bool applies(Keeping way, const Collection& before) {
  const Link& link = before.link;
  switch (way) {
    case Keeping::script_keep: return link.script.has_layout;
    // MinGW's GCC has no `#pragma comment`, and its GNU ld would ignore the result.
    case Keeping::retain: return link.format() != Format::coff || before.linker.has_microsoft_options();
    // Link-time optimisation renames and moves static symbols without telling inline assembly.
    case Keeping::no_op_relocation:
      return link.format() == Format::elf && !link.has_llvm_bitcode && !link.has_gcc_bitcode;
    case Keeping::no_dead_strip: return link.format() == Format::macho;
    case Keeping::bounds_switch: return before.rules.has_bounds_switch && !bounds_keep(link, before.rules);
    case Keeping::by_symbol: return link.format() != Format::macho;
    // Elsewhere a script or the source can always name the entry, so nothing this blunt is needed.
    case Keeping::no_collection: return link.format() == Format::coff;
    case Keeping::weak_bounds: return true;
  }
  return false;
}

/// Makes one way of keeping entries to a link, table by table, and gathers what to tell the user.
class Keeper {
 public:
  Keeper(Keeping way, const Collection& before, Link& link)
      : way_(way), before_(before), link_(link), names_(before.link.graph) {}

  std::optional<Step> apply() {
    for (size_t index = 0; index < before_.tables.size(); ++index) {
      const Table& table = before_.tables[index];
      const Outcome& outcome = before_.outcomes[index];
      const std::vector<u32> entries = lost_entries(table, outcome, Fate::collected);
      if (way_ == Keeping::weak_bounds) {
        weaken_bounds(table, outcome);
      } else if (!entries.empty()) {
        keep(table, entries);
      }
    }
    return step_.edits.empty() ? std::nullopt : std::optional(step_);
  }

 private:
  void keep(const Table& table, const std::vector<u32>& entries) {
    const bool can_mark =
        std::ranges::all_of(entries, [&](u32 entry) { return can_mark_retained(before_.link, entry); });
    // A vector table that no rule places would come back after the code, where the processor does not look.
    const bool needs_place =
        table.holds_vectors && link_.script.has_layout && link_.graph.atoms[entries[0]].placement == none;
    if (needs_place && way_ != Keeping::script_keep) return;
    switch (way_) {
      case Keeping::script_keep: {
        Edits edits = keep_edit(before_.link, table, entries);
        edits.back().comes_first = needs_place;
        return edit(table, entries, std::move(edits), trait::script_keep);
      }
      case Keeping::retain:
        if (needs_retain_attribute(link_, entries)) step_.retaining.insert(table.name);
        return edit(table, entries, can_mark ? retention_edit(before_.link, names_, entries) : Edits(), trait::retain);
      case Keeping::no_op_relocation:
        return edit(table, entries, relocation_edit(before_, names_, entries), trait::pinned);
      case Keeping::no_dead_strip:
        return edit(table, entries,
                    {Edit(Change::name_no_dead_strip, in_c_string(link_.graph.atoms[entries[0]].section))},
                    trait::retain);
      case Keeping::bounds_switch: link_.options.bounds_keep = true; return use_flags(table, {"-z", "nostart-stop-gc"});
      case Keeping::by_symbol:
        // In ELF a list of symbols is the last resort, since it goes stale with the next entry.
        if (link_.format() == Format::coff || (!can_mark && !link_.script.has_layout)) ask_for_symbols(table, entries);
        return;
      case Keeping::no_collection:
        link_.options.collects = false;
        return use_flags(table, {before_.linker.has_microsoft_options() ? "/OPT:NOREF" : "--no-gc-sections"});
      case Keeping::weak_bounds: return;
    }
  }

  void edit(const Table& table, const std::vector<u32>& entries, Edits edits, u32 added_trait) {
    if (edits.empty()) return;
    step_.edits[table.name] = std::move(edits);
    for (const u32 entry : entries) {
      Atom& atom = link_.graph.atoms[entry];
      // Link-time optimisation heeds `used`, and not a section's attributes.
      if (atom.has(added_trait) || (way_ == Keeping::no_dead_strip && atom.has(trait::uncompiled))) continue;
      atom.traits |= added_trait;
      // An assembler that writes SHF_GNU_RETAIN also sets the OS/ABI byte that goes with it.
      if (added_trait == trait::retain) atom.traits &= ~trait::foreign_abi;
    }
  }

  void use_flags(const Table& table, Words flags) {
    step_.edits[table.name].clear();
    step_.flags = std::move(flags);
  }

  void ask_for_symbols(const Table& table, const std::vector<u32>& entries) {
    const auto is_local = [&](u32 entry) { return link_.graph.global_name_of(entry).empty(); };
    if (entries.size() > max_named_symbols || std::ranges::any_of(entries, is_local)) return;
    step_.edits[table.name].clear();
    for (const u32 entry : entries) {
      const std::string_view symbol = link_.graph.global_name_of(entry);
      link_.forced_symbols.push_back(link_.graph.find(symbol));
      std::ranges::move(flags_that_ask_for(before_.linker, symbol), back_inserter(step_.flags));
    }
  }

  void weaken_bounds(const Table& table, const Outcome& outcome) {
    const bool is_rightly_empty = outcome.lost_count == 0 && !outcome.verdicts.empty() &&
                                  std::ranges::count(outcome.verdicts, Fate::kept, &Verdict::fate) == 0;
    if (table.kind != TableKind::section_bounds || !is_rightly_empty) return;
    step_.edits[table.name] = {Edit(Change::weaken_bounds)};
    for (const u32 bound : table.bounds) link_.graph.globals[bound].is_required = false;
  }

  const Keeping way_;
  const Collection& before_;
  Link& link_;
  AtomNames names_;
  Step step_;
};

}  // namespace

std::optional<Step> extract_members(Extracting way, const Collection& before, Options& options) {
  Step step;
  std::vector<WantedMember> all;
  for (size_t index = 0; index < before.tables.size(); ++index) {
    std::vector<WantedMember> members;
    for (const u32 atom : lost_entries(before.tables[index], before.outcomes[index], Fate::not_extracted)) {
      members.push_back({before.link.graph.atoms[atom].file, atom});
    }
    if (!members.empty()) step.edits[before.tables[index].name] = {extraction_edit(way, before, members)};
    all.insert(all.end(), members.begin(), members.end());
  }
  const std::optional<Words> flags = all.empty() ? std::nullopt : take_members(way, before, all, options);
  if (!flags) return std::nullopt;
  step.flags = *flags;
  return step;
}

Step repair(const Collection& before, const std::vector<Finding>& findings, Link& link) {
  std::map<std::string_view, std::string_view> new_names;
  Step step;
  for (size_t index = 0; index < findings.size(); ++index) {
    const Table& table = before.tables[index];
    const Finding& finding = findings[index];
    const bool has_own_bounds = !table.entries.empty() && before.outcomes[index].binding == BoundsBinding::own;
    if (!finding.is_problem || has_own_bounds || finding.near_name.empty()) continue;
    if (std::ranges::any_of(table.entries, [&](u32 atom) { return link.graph.atoms[atom].section == table.name; }))
      continue;
    new_names[finding.near_name] = table.name;
    step.edits[table.name].emplace_back(Change::rename_section, finding.near_name, table.name);
  }
  for (Atom& atom : link.graph.atoms) {
    const auto renamed = new_names.find(atom.section);
    if (renamed == new_names.end()) continue;
    atom.section = renamed->second;
    atom.placement = none;
    atom.traits &= ~trait::script_keep;
  }
  if (!new_names.empty()) place_sections(link.script, before.rules, link.graph);

  const Collection renamed(link, before.linker);
  for (size_t index = 0; index < renamed.tables.size(); ++index) {
    const Table& table = renamed.tables[index];
    const Outcome& outcome = renamed.outcomes[index];
    Edits& own = step.edits[table.name];
    repair_placement(table, lost_entries(table, outcome, Fate::discarded), link, own);
    repair_placement(table, lost_entries(table, outcome, Fate::renamed), link, own);
    if (renamed.rules.prefers_library_bounds && !table.entries.empty()) repair_bounds(table, link, own);
    if (!outcome.is_split) continue;
    own.emplace_back(Change::match_permissions);
    for (const u32 atom : table.entries) link.graph.atoms[atom].traits |= trait::writable;
  }
  std::erase_if(step.edits, [](const auto& table) { return table.second.empty(); });
  return step;
}

std::optional<Step> keep_entries(Keeping way, const Collection& before, Link& link) {
  return applies(way, before) ? Keeper(way, before, link).apply() : std::nullopt;
}

}  // namespace inspect::link

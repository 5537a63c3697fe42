#include "link/diagnosis/table_notes.h"

#include <algorithm>
#include <set>

#include "link/diagnosis/edits.h"
#include "support/error.h"
#include "support/parallel.h"
#include "support/text.h"

namespace inspect::link {
namespace {

void add_toolchain_notes(const Collection& collection, size_t index, std::vector<Note>& notes) {
  const Link& link = collection.link;
  const Table& table = collection.tables[index];
  std::set<u32> seen;
  for (size_t place = 0; place < table.entries.size() && link.format() == Format::elf; ++place) {
    const u32 entry = table.entries[place];
    if (!collection.outcomes[index].verdicts[place].is_lost || !seen.insert(link.graph.atoms[entry].file).second)
      continue;
    if (collection.outcomes[index].verdicts[place].fate != Fate::collected || can_mark_retained(link, entry)) continue;
    const LinkedFile& file = link.graph.file_of(entry);
    notes.push_back(
        {file.object->read_producer().is_rust ? Note::Kind::old_rust : Note::Kind::retain_ignored, file.name()});
    return;
  }
}

/// Peers are run on this linker's choice of inputs, which says nothing where they might choose otherwise.
bool may_take_other_members(const Collection& collection, size_t table) {
  const Graph& graph = collection.link.graph;
  std::set<u32> members;
  for (const u32 entry : collection.tables[table].entries) {
    if (!graph.file_of(entry).is_loaded()) members.insert(graph.atoms[entry].file);
  }
  const auto is_sought = [&](const FileSymbol& symbol) {
    const u32 global = symbol.definition == Definition::undefined ? none : graph.find(symbol.name);
    return global != none && graph.globals[global].is_wanted && !graph.globals[global].is_defined_here();
  };
  return std::ranges::any_of(
      members, [&](u32 file) { return std::ranges::any_of(graph.files[file].object->symbols, is_sought); });
}

}  // namespace

std::vector<Note> notes_on(const Collection& collection, size_t index, const Finding& finding) {
  const Table& table = collection.tables[index];
  const Outcome& outcome = collection.outcomes[index];
  const Link& link = collection.link;
  std::vector<Note> notes;
  using enum Note::Kind;
  if (!table.gap.empty()) notes.push_back({table_gap, table.gap});
  if (!finding.near_name.empty()) notes.push_back({near_section, finding.near_file, finding.near_name, table.name});
  if (!finding.is_problem) return notes;
  add_toolchain_notes(collection, index, notes);
  if (table.kind == TableKind::implicit && table.name.ends_with("init_array") &&
      link.script.replaces_default_layout()) {
    notes.push_back({constructors_unread});
  }
  if (table.kind != TableKind::section_bounds) return notes;
  if (!finding.library.empty()) notes.push_back({library_has_table, finding.library});
  const bool has_collected = std::ranges::any_of(
      outcome.verdicts, [](Verdict verdict) { return verdict.is_lost && verdict.fate == Fate::collected; });
  if (has_collected && table.range) {
    notes.push_back({bounds_are_assigned});
  } else if (has_collected && !bounds_keep(link, collection.rules)) {
    notes.push_back({link.format() == Format::macho ? dead_strip_ignores_bounds
                     : link.options.bounds_keep     ? switch_ignores_bounds
                                                    : linker_ignores_bounds});
  } else if (link.options.bounds_keep == true) {
    notes.push_back({switch_is_given});
  }
  return notes;
}

std::vector<std::vector<PeerOutcome>> compare_linkers(const Collection& collection) {
  std::vector<std::vector<PeerOutcome>> by_table(collection.tables.size());
  // Each peer costs a mark pass, which a sound list of constructors is not worth.
  bool is_wanted = false;
  for (size_t table = 0; table < by_table.size(); ++table) {
    const Outcome& outcome = collection.outcomes[table];
    is_wanted |= outcome.is_read && (collection.tables[table].kind != TableKind::implicit || !outcome.is_whole());
  }
  if (!is_wanted) return by_table;
  const std::vector<Linker> peers = collection.linker.peers();
  std::vector<std::vector<Outcome>> by_peer(peers.size());
  parallel_for(peers.size(), available_threads(), [&](size_t index, unsigned /*worker*/) {
    by_peer[index] = Collection(collection.link, peers[index], collection.tables).outcomes;
  });
  for (size_t table = 0; table < by_table.size(); ++table) {
    if (!collection.outcomes[table].is_read || may_take_other_members(collection, table)) continue;
    for (size_t index = 0; index < peers.size(); ++index) {
      const bool rejects_script = collection.link.script.has_layout && !peers[index].rules().reads_layout_scripts;
      by_table[table].push_back({peers[index], rejects_script, std::move(by_peer[index][table])});
    }
  }
  return by_table;
}

}  // namespace inspect::link

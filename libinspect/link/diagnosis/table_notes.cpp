#include "link/diagnosis/table_notes.h"

#include <algorithm>
#include <set>

#include "link/diagnosis/edits.h"
#include "support/error.h"
#include "support/parallel.h"
#include "support/text.h"

namespace inspect::link {
namespace {

void add_toolchain_notes(const Collection& collection, size_t index, Words& notes) {
  const Link& link = collection.link;
  const Table& table = collection.tables[index];
  std::set<u32> seen;
  for (size_t place = 0; place < table.entries.size() && link.format() == Format::elf; ++place) {
    const u32 entry = table.entries[place];
    if (!collection.outcomes[index].verdicts[place].is_lost || !seen.insert(link.graph.atoms[entry].file).second)
      continue;
    if (collection.outcomes[index].verdicts[place].fate != Fate::collected || can_mark_retained(link, entry)) continue;
    const LinkedFile& file = link.graph.file_of(entry);
    notes.push_back(file.object->read_producer().is_rust
                        ? "before Rust 1.89, #[used] binds the compiler and not an ELF linker"
                        : fmt::format("the compiler of {} may ignore __attribute__((retain)), so that is not offered",
                                      file.name()));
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

Words notes_on(const Collection& collection, size_t index, const Finding& finding) {
  const Table& table = collection.tables[index];
  const Outcome& outcome = collection.outcomes[index];
  const Link& link = collection.link;
  Words notes;
  if (!table.gap.empty()) notes.push_back(table.gap);
  if (!finding.near_name.empty()) {
    notes.push_back(
        fmt::format("{} has a section {}; was that meant to be {}?", finding.near_file, finding.near_name, table.name));
  }
  if (link.has_gcc_bitcode && finding.cause != Cause::unknown && outcome.is_read) {
    notes.emplace_back(
        "GCC's LTO drops each entry that is not marked used, and leaves no trace that could be shown here");
  }
  if (!finding.is_problem) return notes;
  add_toolchain_notes(collection, index, notes);
  if (table.kind == TableKind::implicit && table.name.ends_with("init_array") &&
      link.script.replaces_default_layout()) {
    notes.emplace_back("start-up code must also call the constructors, and nothing in this link reads their bounds");
  }
  if (table.kind != TableKind::section_bounds) return notes;
  if (!finding.library.empty()) notes.push_back(fmt::format("{} has a table of this name too", finding.library));
  const bool has_collected = std::ranges::any_of(
      outcome.verdicts, [](Verdict verdict) { return verdict.is_lost && verdict.fate == Fate::collected; });
  if (has_collected && table.range) {
    notes.emplace_back("a script assigns the bounds, so reading them keeps no entry");
  } else if (has_collected && !bounds_keep(link, collection.rules)) {
    notes.push_back(collection.link.format() == Format::macho ? "-dead_strip never keeps a section for its bounds"
                    : link.options.bounds_keep ? "with -z start-stop-gc, reading the bounds keeps no entry"
                                               : "for this linker, reading the bounds keeps no entry");
  } else if (link.options.bounds_keep == true) {
    notes.emplace_back("-z nostart-stop-gc is already given, and does not reach these entries");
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

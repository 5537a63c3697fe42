#include "link/collection/outcome.h"

#include <algorithm>
#include <utility>

#include "link/collection/binding.h"
#include "link/collection/replacements.h"
#include "link/inputs/toolchain.h"
#include "link/tables/regions.h"
#include "support/name_set.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect::link {
namespace {

/// Whether the entry is in a table that the C library or a sanitizer's runtime keeps for itself.
bool is_runtime_entry(std::string_view path, std::string_view section) {
  const std::string_view name = base_name(path);
  return name.starts_with("libclang_rt.") ||
         (section.starts_with("__") && is_among(name, {"libc.a", "libpthread.a", "libm.a", starting("libm-2")}));
}

class Judge {
 public:
  explicit Judge(const Collection& collection)
      : collection_(collection),
        link_(collection.link),
        graph_(link_.graph),
        rules_(collection.rules),
        replacements_(graph_) {}

  Outcome judge(const Table& table) {
    Outcome outcome{.is_read = is_read(table)};
    for (const u32 entry : table.entries) {
      const Atom& atom = graph_.atoms[entry];
      const Fate fate = fate_of(table, entry);
      const bool is_lost = fate != Fate::kept && !is_meant_to_go(table, entry, fate);
      outcome.verdicts.push_back({fate, is_lost});
      if (fate == Fate::kept) {
        outcome.kept_bytes = start_of(atom, outcome.kept_bytes) + atom.size;
        outcome.kept_payload += atom.size;
        outcome.has_section |= atom.has(trait::allocated) || rules_.bounds_unallocated;
      } else if (is_lost) {
        outcome.lost_payload += atom.size;
        ++outcome.lost_count;
      }
    }
    if (table.kind != TableKind::section_bounds) return outcome;
    outcome.is_split = rules_.splits_by_permission && mixes_permissions(table, outcome);
    outcome.binding = binding_of(collection_, table, outcome);
    outcome.is_hidden_from_library = outcome.has_section && hides_bounds_from_library(table);
    return outcome;
  }

 private:
  bool is_read(const Table& table) const {
    const Marks& marks = collection_.marks;
    if (table.kind == TableKind::implicit || table.bound_needed_by_library(graph_) != nullptr) return true;
    return std::ranges::any_of(table.readers, [&](u32 reader) { return is_live_reader(table, reader); }) ||
           (table.kind == TableKind::section_bounds &&
            std::ranges::any_of(table.bounds, [&](u32 bound) { return marks.is_read[bound]; }));
  }

  /// The marks say which of a linker's own bounds are read. In Mach-O the same section may be looked up as well.
  bool is_live_reader(const Table& table, u32 reader) const {
    if (table.kind == TableKind::section_bounds && link_.format() != Format::macho) return false;
    return collection_.marks.atoms[reader].is_live() && graph_.atoms[reader].has(trait::allocated);
  }

  /// Where an atom goes, after `end`. Part of a Mach-O section may have started off the section's alignment.
  u64 start_of(const Atom& atom, u64 end) const {
    if (rules_.keeps_alignment_phase) return end + ((atom.offset - end) & (atom.alignment - 1));
    return align_up(end, u64{1} << std::countr_zero(atom.alignment | atom.offset));
  }

  Fate fate_of(const Table& table, u32 entry) {
    if (graph_.atoms[entry].has(trait::duplicate)) return Fate::duplicate;
    if (!graph_.file_of(entry).is_loaded())
      return replacements_.is_replaced(entry) ? Fate::duplicate : Fate::not_extracted;
    if (link_.output_of(entry) == discard_output) return Fate::discarded;
    if (!table.encloses(link_, entry)) return Fate::renamed;
    return collection_.marks.atoms[entry].is_live() ? Fate::kept : Fate::collected;
  }

  bool is_meant_to_go(const Table& table, u32 entry, Fate fate) const {
    const Atom& atom = graph_.atoms[entry];
    if (fate == Fate::duplicate) return true;
    if (atom.size == 0 && !atom.has(trait::uncompiled)) return true;
    // A script that discards constructors or vectors by name, and reads no bounds for them, has no use for them.
    if (fate == Fate::discarded) return table.kind == TableKind::implicit;
    if (fate == Fate::renamed) return false;
    // These describe a function or a variable, and are tied to it so that they go when it does.
    if (atom.has(trait::link_order | trait::accompanies | trait::live_support)) return true;
    if (atom.placement != none && table.kind == TableKind::section_bounds &&
        gathers_ordinary_sections(link_.script.placements[atom.placement])) {
      return true;
    }
    return is_optional_in_toolchain(table, entry, fate);
  }

  bool is_optional_in_toolchain(const Table& table, u32 entry, Fate fate) const {
    const std::string& path = graph_.file_of(entry).path;
    const std::string_view section = graph_.atoms[entry].section;
    // Firmware often does without the constructors of crtbegin.o and the C library, which only prepare for exit().
    if (table.kind != TableKind::section_bounds) return is_toolchain_file(path);
    // A runtime's entries matter only along with their member's code. Clang's profile runtime also has a spare pool
    // of nodes, for programs that profile values and bring none of their own.
    return is_runtime_entry(path, section) && (fate == Fate::not_extracted || section == "__llvm_prf_vnds");
  }

  bool mixes_permissions(const Table& table, const Outcome& outcome) const {
    bool has_writable = false;
    bool has_read_only = false;
    for (size_t index = 0; index < table.entries.size(); ++index) {
      if (outcome.verdicts[index].fate != Fate::kept) continue;
      (graph_.atoms[table.entries[index]].has(trait::writable) ? has_writable : has_read_only) = true;
    }
    return has_writable && has_read_only;
  }

  bool hides_bounds_from_library(const Table& table) const {
    const Global* bound = table.bound_needed_by_library(graph_);
    return bound != nullptr && bound->definition != Definition::library && (rules_.hides_bounds || bound->is_hidden);
  }

  const Collection& collection_;
  const Link& link_;
  const Graph& graph_;
  const Rules& rules_;
  Replacements replacements_;
};

}  // namespace

Collection::Collection(const Link& link, const Linker& linker, std::vector<Table> tables)
    : link(link),
      linker(linker),
      rules(linker.rules()),
      tables(std::move(tables)),
      marks(mark(link, rules, this->tables)) {
  Judge judge(*this);
  for (const Table& table : this->tables) outcomes.push_back(judge.judge(table));
}

}  // namespace inspect::link

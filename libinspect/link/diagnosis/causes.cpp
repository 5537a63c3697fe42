#include "link/diagnosis/causes.h"

#include <algorithm>
#include <map>

#include "link/limits.h"
#include "link/tables/bounds.h"

namespace inspect::link {
namespace {

/// The other section names of a link, each with a file that has it.
class Neighbours {
 public:
  explicit Neighbours(const Collection& collection) {
    for (const LinkedFile& file : collection.link.graph.files) {
      for (const Atom& atom : file.object->atoms) {
        const bool is_library = file.object->kind == ObjectKind::library;
        if (atom.has(trait::bookkeeping | trait::assignment) || is_per_symbol(atom)) continue;
        (is_library ? in_libraries_ : in_objects_).try_emplace(atom.section, &file);
      }
    }
    for (const Table& table : collection.tables) in_objects_.erase(table.name);
  }

  void find_library(std::string_view name, Finding& finding) const {
    if (const auto found = in_libraries_.find(name); found != in_libraries_.end())
      finding.library = found->second->path;
  }

  void find_near(std::string_view name, Finding& finding) {
    if (++searches_ > max_name_searches) return;
    for (const auto& [other, file] : in_objects_) {
      const bool is_same_but_spelling = as_identifier(other) == name;
      if (!is_same_but_spelling && (is_compilers_section(other) || !is_near(name, other))) continue;
      finding.near_name = other;
      finding.near_file = file->name();
      if (is_same_but_spelling) return;
    }
  }

 private:
  static bool is_per_symbol(const Atom& atom) {
    // Most are known by their length alone, which saves reading a million names.
    constexpr std::string_view longest_plain_name = ".rodata";
    const std::string_view section = atom.section;
    if (atom.has(trait::ordinary) && section.size() > longest_plain_name.size()) return true;
    return section.starts_with(".text.") || (section.find('.', 1) != section.npos && is_compilers_section(section));
  }

  std::map<std::string_view, const LinkedFile*> in_objects_;
  std::map<std::string_view, const LinkedFile*> in_libraries_;
  unsigned searches_ = 0;
};

/// Each way in which entries go. One that no root could make up for comes before collection.
std::vector<Cause> causes_of_loss(const Outcome& outcome) {
  const auto has = [&](Fate fate) { return std::ranges::count(outcome.verdicts, fate, &Verdict::fate) > 0; };
  const auto loses = [&](Fate fate) {
    return std::ranges::any_of(outcome.verdicts,
                               [&](Verdict verdict) { return verdict.is_lost && verdict.fate == fate; });
  };
  std::vector<Cause> causes;
  if (loses(Fate::discarded)) causes.push_back(Cause::discarded_by_script);
  if (loses(Fate::renamed)) causes.push_back(Cause::renamed_by_script);
  if (loses(Fate::not_extracted)) causes.push_back(Cause::archive_member_not_extracted);
  // Entries that are meant to go still explain a table that is short, if nothing else does.
  if (causes.empty() ? has(Fate::collected) : loses(Fate::collected)) {
    causes.push_back(has(Fate::kept) ? Cause::partially_collected : Cause::collected);
  }
  return causes;
}

/// No entry was lost, and yet the bounds are not the table's.
Cause cause_of_absence(const Collection& collection, const Table& table, const Outcome& outcome,
                       const Finding& finding) {
  const bool is_elf = collection.link.format() == Format::elf;
  if (!table.entries.empty() && is_elf && !is_identifier(table.name, collection.rules.accepts_leading_digit)) {
    return Cause::not_c_identifier;
  }
  if (!finding.library.empty()) return Cause::other_module;
  if (std::ranges::count(outcome.verdicts, Fate::not_extracted, &Verdict::fate) > 0) {
    return Cause::archive_member_not_extracted;
  }
  const bool is_misspelt = is_elf && !finding.near_name.empty() && as_identifier(finding.near_name) == table.name;
  return is_misspelt ? Cause::not_c_identifier : Cause::no_such_section;
}

Finding find_cause(const Collection& collection, size_t index, std::optional<Neighbours>& neighbours) {
  const Table& table = collection.tables[index];
  const Outcome& outcome = collection.outcomes[index];
  const Graph& graph = collection.link.graph;
  // A gap in the whole link is reported once, and not again for sections that every program has.
  if (!collection.link.gaps.empty() && table.kind == TableKind::implicit) return {};
  if (!collection.link.gaps.empty() || !table.gap.empty()) return {Cause::unknown};
  if (!outcome.is_read) return {};

  Finding finding{.is_problem = !outcome.is_whole(), .causes = causes_of_loss(outcome)};
  if (table.kind != TableKind::section_bounds && !finding.is_problem) return {};
  if (!finding.causes.empty()) finding.cause = finding.causes[0];
  if (table.kind != TableKind::section_bounds) return finding;
  if (!neighbours) neighbours.emplace(collection);
  neighbours->find_near(table.name, finding);
  neighbours->find_library(table.name, finding);
  for (const u32 bound : table.bounds) {
    const Global& global = graph.globals[bound];
    if (global.definition == Definition::library) finding.library = graph.files[global.file].path;
  }
  if (finding.cause != Cause::none) return finding;
  if (outcome.is_split) {
    finding.cause = Cause::partially_collected;
    return finding;
  }
  if (outcome.is_hidden_from_library) {
    finding.cause = Cause::other_module;
    return finding;
  }
  // A program that makes its bounds weak, or a script that assigns them, allows for an empty table. A partial link
  // leaves the entries to a later one.
  const bool has_suspect = !finding.near_name.empty() || !finding.library.empty();
  const bool is_partial = collection.link.options.output == OutputKind::relocatable;
  finding.is_problem |=
      table.entries.empty() && !is_partial && (has_suspect || collection.link.format() == Format::macho);
  if (finding.is_problem) finding.cause = cause_of_absence(collection, table, outcome, finding);
  return finding;
}

}  // namespace

std::vector<Finding> find_causes(const Collection& collection) {
  std::vector<Finding> findings;
  findings.reserve(collection.tables.size());
  std::optional<Neighbours> neighbours;
  for (size_t index = 0; index < collection.tables.size(); ++index) {
    findings.push_back(find_cause(collection, index, neighbours));
  }
  return findings;
}

}  // namespace inspect::link

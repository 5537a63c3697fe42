#include "link/diagnosis/gcc_lto_entries.h"

#include <algorithm>
#include <set>
#include <utility>

#include "link/diagnosis/file_names.h"
#include "link/diagnosis/fixes.h"
#include "link/diagnosis/measurement.h"
#include "link/diagnosis/member_remedies.h"
#include "link/inputs/atom_names.h"
#include "link/inputs/toolchain.h"
#include "link/limits.h"
#include "link/script/patterns.h"
#include "support/error.h"

namespace inspect::link {
namespace {

bool takes_section(const Link& link, const Table& table, std::string_view section) {
  if (!table.range) return section == table.name;
  const auto rules =
      std::span(link.script.placements).subspan(table.range->first, table.range->second - table.range->first);
  return std::ranges::any_of(rules, [&](const Placement& rule) {
    return std::ranges::any_of(rule.sections,
                               [&](const SectionPattern& pattern) { return matches_glob(pattern.glob, section); });
  });
}

/// The global symbols that the optimiser dropped from the bitcode that has entries, each with its file. Nothing if the
/// objects that it made have as many entries as the bitcode.
std::optional<std::map<std::string_view, const LinkedFile*>> dropped_suspects(const Link& link, const Table& table) {
  std::map<std::string_view, const LinkedFile*> suspects;
  size_t before = 0;
  bool is_counted = true;
  for (const LinkedFile& file : link.graph.files) {
    if (!file.is_loaded() || file.object->kind != ObjectKind::gcc_bitcode) continue;
    const std::optional<Names> sections = file.object->read_uncompiled_sections();
    const auto is_entry = [&](const std::string& section) { return takes_section(link, table, section); };
    const auto count = static_cast<size_t>(sections ? std::ranges::count_if(*sections, is_entry) : 0);
    before += count;
    is_counted &= sections.has_value();
    for (const FileSymbol& symbol : file.object->symbols) {
      if (symbol.definition == Definition::strong && (count != 0 || !sections)) suspects.emplace(symbol.name, &file);
    }
  }
  AtomNames names(link.graph);
  size_t after = 0;
  for (const u32 entry : table.entries)
    after += link.graph.file_of(entry).is_from_lto ? names.symbols(entry).size() : 0;
  if (is_counted && before <= after) return std::nullopt;
  for (const LinkedFile& file : link.graph.files) {
    if (!file.is_from_lto) continue;
    for (const Label& label : file.object->read_labels()) suspects.erase(name_before_lto(label.name));
  }
  return suspects;
}

/// Those of the symbols that lie between the table's bounds.
std::vector<const Symbol*> symbols_in_table(const Binary& image, const Link& link, const Table& table, u64 size) {
  const Section* section = table.range ? nullptr : image.find_section(table.output);
  std::optional<u64> start = section != nullptr ? std::optional<u64>(section->address) : std::nullopt;
  for (const Symbol& symbol : image.symbols()) {
    const auto is_it = [&](u32 bound) { return link.graph.globals[bound].name == symbol.name(); };
    if (section == nullptr && std::ranges::any_of(table.bounds, is_it))
      start = std::min<u64>(start.value_or(symbol.address), symbol.address);
  }
  std::vector<const Symbol*> inside;
  if (!start) return inside;
  for (const Symbol& symbol : image.symbols()) {
    if (symbol.section != Symbol::no_section && symbol.address - *start < size) inside.push_back(&symbol);
  }
  return inside;
}

void find_dropped_entries(RealLinker& real, const Invocation& invocation, const Collection& collection, size_t index,
                          TableReport& report) {
  const Link& link = collection.link;
  const Table& table = collection.tables[index];
  const auto suspects = dropped_suspects(link, table);
  if (!suspects) return;
  const auto link_keeping = [&](const Words& linker_flags) -> const Binary* {
    const RealLinker::Result* result =
        linker_flags.empty() ? nullptr : real.try_with({spell_for(invocation.command, linker_flags)});
    return result != nullptr ? result->image.get() : nullptr;
  };
  Words flags;
  for (const auto& [name, file] : *suspects) flags.insert(flags.end(), {"-u", std::string(name)});
  const Binary* image = link_keeping(flags);
  const u64 known = std::max(report.kept_bytes.value_or(0), report.outcome.kept_payload);
  const u64 whole = bytes_in(image, link, table).value_or(0);

  flags.clear();
  SymbolNames lost;
  for (const Symbol* symbol :
       whole > known ? symbols_in_table(*image, link, table, whole) : std::vector<const Symbol*>()) {
    const auto suspect = suspects->find(symbol->name());
    if (suspect == suspects->end()) continue;
    flags.insert(flags.end(), {"-u", std::string(symbol->name())});
    report.entries.push_back({.name = lost.emplace_back(readable(symbol->name())),
                              .file = suspect->second->name(),
                              .size = symbol->size,
                              .is_lost = true,
                              .why = "link-time optimisation drops it, since it is not marked used"});
  }
  if (lost.empty()) return report.notes.push_back({Note::Kind::entries_dropped_unnamed});
  report.outcome.lost_payload += whole - known;
  report.outcome.lost_count += lost.size();
  if (!std::exchange(report.is_problem, true) || report.cause == Cause::no_such_section) {
    report.cause = known == 0 ? Cause::collected : Cause::partially_collected;
    report.causes = {report.cause};
    report.fixes.clear();
  }
  report.others.clear();
  report.fixes.push_back(fix_by({Change::mark, lost, "__attribute__((used))"}));
  if (lost.size() > max_named_symbols || bytes_in(link_keeping(flags), link, table) != whole) return;
  report.fixes.emplace_back(make_fix(invocation.command, {}, flags)).is_verified = true;
}

/// The members that the link left in their archives are linked on trial, and the table is measured again.
void find_entries_in_members(RealLinker& real, const Invocation& invocation, const Collection& collection, size_t table,
                             TableReport& report) {
  const Link& link = collection.link;
  const Outcome& outcome = collection.outcomes[table];
  std::map<std::string, std::vector<WantedMember>> by_archive;
  for (u32 index = 0; index < link.graph.files.size(); ++index) {
    const LinkedFile& file = link.graph.files[index];
    const auto is_replaced = [&](const FileSymbol& symbol) {
      const u32 global = symbol.definition == Definition::strong ? link.graph.find(symbol.name) : none;
      return global != none && link.graph.globals[global].definition == Definition::strong;
    };
    if (!file.is_loaded() && file.object->kind == ObjectKind::gcc_bitcode && !is_toolchain_file(file.path) &&
        std::ranges::none_of(file.object->symbols, is_replaced)) {
      by_archive[file.path].push_back({index});
    }
  }
  const u64 known = std::max(report.kept_bytes.value_or(0), outcome.kept_payload);
  for (const auto& [archive, members] : by_archive) {
    const Words flags{"--whole-archive", archive, "--no-whole-archive"};
    Options options = link.options;
    const bool can_append = take_members(Extracting::whole_archive_appended, collection, members, options).has_value();
    // If the archive has given some members, the others are linked as objects, whatever they need in turn.
    Trial trial{can_append ? spell_for(invocation.command, flags)
                           : spell_for(invocation.command, {"--unresolved-symbols=ignore-all"})};
    for (const WantedMember& member : can_append ? std::vector<WantedMember>() : members) {
      trial.flags.push_back(real.copy_of(link.graph.files[member.file].bytes, fmt::format("member-{}.o", member.file)));
    }
    const RealLinker::Result* result = real.try_with(trial);
    const std::optional<u64> bytes =
        result != nullptr ? bytes_in(result->image.get(), link, collection.tables[table]) : std::nullopt;
    if (!bytes) report.notes.push_back({Note::Kind::entries_in_bitcode_members, archive});
    if (!bytes || *bytes <= known) continue;
    report.outcome.lost_payload += *bytes - known;
    ++report.outcome.lost_count;
    report.entries.push_back({.name = "entries",
                              .file = archive,
                              .size = *bytes - known,
                              .is_lost = true,
                              .why = "no undefined symbol pulls their members from the archive"});
    if (!std::exchange(report.is_problem, true) || report.cause == Cause::no_such_section) {
      report.cause = Cause::archive_member_not_extracted;
      report.causes = {report.cause};
      report.fixes.clear();
      report.others.clear();
    }
    Fix fix = can_append ? make_fix(invocation.command, {}, flags)
                         : fix_by(extraction_edit(Extracting::whole_archive_in_place, collection, members));
    fix.is_verified = can_append;
    report.fixes.push_back(std::move(fix));
  }
}

}  // namespace

void find_entries_in_gcc_bitcode(RealLinker& real, const Invocation& invocation, const Collection& collection,
                                 size_t table, TableReport& report) {
  const TableKind kind = collection.tables[table].kind;
  if (!collection.outcomes[table].is_read || kind == TableKind::implicit) return;
  if (kind != TableKind::markers) find_dropped_entries(real, invocation, collection, table, report);
  find_entries_in_members(real, invocation, collection, table, report);
}

}  // namespace inspect::link

#include "link/diagnosis/table_reports.h"

#include <algorithm>

#include "link/diagnosis/fixes.h"
#include "link/diagnosis/table_notes.h"
#include "support/error.h"

namespace inspect::link {
namespace {

void add_subjects(const Collection& collection, size_t index, Narrator& narrator, size_t most_kept,
                  TableReport& report) {
  const Table& table = collection.tables[index];
  const Outcome& outcome = collection.outcomes[index];
  for (const u32 atom : table.readers) report.readers.push_back(narrator.reader(atom));
  if (const Global* bound = table.bound_needed_by_library(collection.link.graph)) {
    report.readers.push_back({.name = std::string(bound->name),
                              .file = collection.link.graph.files[bound->needed_by].name(),
                              .is_kept = true,
                              .why = fmt::format("a dynamic reference to {}", bound->name)});
  }
  if (table.kind == TableKind::implicit) {
    report.readers.push_back(
        {.name = std::string(table.implicit_reader), .is_kept = true, .why = std::string(table.implicit_reader)});
  }
  std::ranges::stable_partition(report.readers, &Subject::is_kept);
  size_t kept_count = 0;
  for (size_t entry = 0; entry < table.entries.size(); ++entry) {
    if (outcome.verdicts[entry].fate == Fate::kept && ++kept_count > most_kept) {
      ++report.unlisted_count;
      continue;
    }
    report.entries.push_back(narrator.entry(table.entries[entry], outcome.verdicts[entry]));
    report.entries.back().is_lost &= outcome.is_read;
  }
}

}  // namespace

std::vector<size_t> report_tables(const Invocation& invocation, const FilePaths& compiled, const Collection& collection,
                                  Narrator& narrator, size_t most_kept, Diagnosis& diagnosis) {
  const std::vector<Finding> findings = find_causes(collection);
  std::vector<std::vector<Fix>> fixes = find_fixes(invocation, compiled, collection, findings);
  std::vector<std::vector<PeerOutcome>> others = compare_linkers(collection);
  const bool links = diagnosis.verdict.links == true;
  std::vector<size_t> reported;
  for (size_t index = 0; index < findings.size(); ++index) {
    const Finding& finding = findings[index];
    if (collection.tables[index].kind == TableKind::implicit && finding.cause == Cause::none) continue;
    reported.push_back(index);
    TableReport& report = diagnosis.tables.emplace_back(
        TableReport{.name = collection.tables[index].name,
                    .kind = collection.tables[index].kind,
                    .cause = finding.cause,
                    .causes = finding.causes.size() > 1 ? finding.causes : std::vector{finding.cause},
                    .is_problem = finding.is_problem,
                    .outcome = collection.outcomes[index],
                    .library = finding.library,
                    .notes = notes_on(collection, index, finding)});
    if (finding.cause == Cause::unknown) continue;
    report.links = links;
    report.kept_bytes = links ? collection.outcomes[index].kept_bytes : 0;
    report.fixes = std::move(fixes[index]);
    if (std::ranges::any_of(report.fixes, &Fix::relies_on_retain)) {
      report.notes.push_back({Note::Kind::retain_needs_compiler});
    }
    report.others = std::move(others[index]);
    add_subjects(collection, index, narrator, most_kept, report);
  }
  return reported;
}

}  // namespace inspect::link

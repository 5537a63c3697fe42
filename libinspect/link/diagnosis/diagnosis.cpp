#include "link/diagnosis/diagnosis.h"

#include <algorithm>
#include <array>

#include "link/collection/failures.h"
#include "link/diagnosis/coverage.h"
#include "link/diagnosis/fixes.h"
#include "link/diagnosis/narrator.h"
#include "link/diagnosis/real_link.h"
#include "link/diagnosis/registration_reports.h"
#include "link/diagnosis/summary.h"
#include "support/parallel.h"

namespace inspect::link {
namespace {

std::string_view kind_of(const Table& table) {
  constexpr std::array<std::string_view, 5> names{"section-bounds", "script-symbols", "markers", "lookup", "implicit"};
  return names[static_cast<size_t>(table.kind)];
}

void add_subjects(const Collection& collection, size_t index, Narrator& narrator, TableReport& report) {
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
  for (size_t entry = 0; entry < table.entries.size(); ++entry) {
    report.entries.push_back(narrator.entry(table.entries[entry], outcome.verdicts[entry]));
    report.entries.back().is_lost &= outcome.is_read;
  }
}

/// Returns the index of each report's table.
std::vector<size_t> report_tables(const Invocation& invocation, const Words& compiled, const Collection& collection,
                                  Narrator& narrator, Diagnosis& diagnosis) {
  const std::vector<Finding> findings = find_causes(collection);
  std::vector<std::vector<Fix>> fixes = find_fixes(invocation, compiled, collection, findings);
  std::vector<Words> others = compare_linkers(collection);
  const bool links = diagnosis.failures.empty() && std::ranges::none_of(collection.outcomes, &Outcome::breaks_link);
  std::vector<size_t> reported;
  for (size_t index = 0; index < findings.size(); ++index) {
    const Finding& finding = findings[index];
    if (collection.tables[index].kind == TableKind::implicit && finding.cause == Cause::none) continue;
    reported.push_back(index);
    TableReport& report = diagnosis.tables.emplace_back(
        TableReport{.name = collection.tables[index].name,
                    .kind = kind_of(collection.tables[index]),
                    .cause = finding.cause,
                    .causes = finding.causes.size() > 1 ? finding.causes : std::vector{finding.cause},
                    .is_problem = finding.is_problem,
                    .summary = summarise(collection, index, finding, links),
                    .notes = notes_on(collection, index, finding)});
    if (finding.cause == Cause::unknown) continue;
    report.links = links;
    report.kept_bytes = links ? collection.outcomes[index].kept_bytes : 0;
    report.fixes = std::move(fixes[index]);
    const auto names_retain = [](const Fix& fix) { return fix.text.find("(used, retain)") != std::string::npos; };
    if (std::ranges::any_of(report.fixes, names_retain)) {
      report.notes.emplace_back(
          "`used` alone does not bind an ELF linker. `retain` needs GCC 11 or Clang 13; older compilers ignore it, and "
          "need -Wattributes silenced");
    }
    report.others = std::move(others[index]);
    add_subjects(collection, index, narrator, report);
  }
  return reported;
}

void verify(RealLinker& real, const Collection& collection, const std::vector<size_t>& reported, Diagnosis& diagnosis) {
  const RealLinker::Result& result = real.run({});
  const bool is_expected_to_link = diagnosis.failures.empty();
  for (size_t index = 0; index < reported.size(); ++index) {
    real.confirm(collection, reported[index], diagnosis.tables[index]);
    if (is_expected_to_link) real.try_fixes(collection, reported[index], diagnosis.tables[index]);
  }
  for (RegistrationReport& report : diagnosis.registrations) {
    if (result.links) real.try_fixes(report);
  }
  const bool is_explained = !is_expected_to_link || std::ranges::any_of(collection.outcomes, &Outcome::breaks_link);
  if (!result.links && (!is_explained || !diagnosis.gaps.empty())) diagnosis.failures = {result.complaint};
  if (result.links && !is_expected_to_link) {
    diagnosis.gaps.push_back("the real link succeeds, though the model said: " + diagnosis.failures[0]);
    diagnosis.failures.clear();
  }
  if (result.links && diagnosis.gaps.empty()) diagnosis.checked.emplace_back("that the real link succeeds");
}

}  // namespace

std::string_view name_of(Cause cause) {
  constexpr std::array<std::string_view, 10> names{"none",
                                                   "collected",
                                                   "partially-collected",
                                                   "no-such-section",
                                                   "not-c-identifier",
                                                   "archive-member-not-extracted",
                                                   "discarded-by-script",
                                                   "renamed-by-script",
                                                   "other-module",
                                                   "unknown"};
  return names[static_cast<size_t>(cause)];
}

Diagnosis diagnose(const Request& request) {
  Command command = read_command(request.command);
  command.is_foreign = request.is_foreign;
  const Invocation invocation = plan_invocation(std::move(command), request.linker);
  const auto shared_link = std::make_shared<Link>(load_link(invocation));
  Link& link = *shared_link;
  std::optional<RealLinker> real;
  Words compiled;
  if (request.verifies && !link.options.unknown.empty()) {
    link.gaps.emplace_back("the real linker did not link: an unknown option might overwrite one of the build's files");
  } else if (request.verifies) {
    compiled = real.emplace(invocation, link).run({}).compiled;
  }
  if (!compiled.empty()) link = load_link(invocation, compiled, link.inputs);

  const Collection collection(link, invocation.linker);
  AtomNames names(link.graph);
  Diagnosis diagnosis{
      .linker = invocation.linker, .collects = link.options.collects, .gaps = link.gaps, .link = shared_link};
  diagnosis.needs_real_link = !request.verifies && (link.has_llvm_bitcode || link.has_gcc_bitcode);
  std::vector<size_t> reported;
  const auto find_problems = [&] {
    if (link.gaps.empty()) {
      diagnosis.failures = find_failures(collection);
      diagnosis.registrations = report_registrations(invocation, compiled, collection, request.is_strict);
      describe_coverage(collection, names, diagnosis);
    }
    Narrator narrator(collection, names);
    reported = report_tables(invocation, compiled, collection, narrator, diagnosis);
  };
  const auto answer_questions = [&] {
    Narrator narrator(collection, names);
    if (link.gaps.empty()) diagnosis.explanation = explain(request.questions, collection, narrator);
  };
  // Both only read the collection, and on a large link they take about as long as each other.
  parallel_for(2, available_threads(),
               [&](size_t task, unsigned /*worker*/) { task == 0 ? find_problems() : answer_questions(); });
  if (real) verify(*real, collection, reported, diagnosis);
  return diagnosis;
}

}  // namespace inspect::link

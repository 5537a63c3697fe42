#include "link_commands/findings.h"

#include <algorithm>

#include "link_commands/failure_output.h"
#include "link_commands/image_output.h"
#include "link_commands/table_text.h"
#include "support/text.h"

namespace xinspect::gc_sections_command {
namespace {

using namespace inspect;
using namespace inspect::link;

/// The notes that the text shows without `--all`, and the rows of each.
constexpr size_t brief_note_rows = 3;

template <typename Value>
Json json_or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

Json to_json(const std::vector<Subject>& subjects) {
  Json list = Json::array();
  for (const Subject& subject : subjects) {
    list.push_back({{"file", subject.file},
                    {"section", subject.section},
                    {"name", subject.name},
                    {"size", subject.size},
                    {"kept", subject.is_kept},
                    {"lost", subject.is_lost},
                    {"why", subject.why}});
  }
  return list;
}

Json to_json(const RegistrationReport& report) {
  Json members = Json::array();
  for (const Subject& subject : report.registrations) {
    members.push_back({{"file", subject.file}, {"name", subject.name}, {"why", subject.why}});
  }
  return {{"file", report.file},           {"kind", kind_of(report)},        {"problem", report.is_problem},
          {"summary", summary_of(report)}, {"left_out", std::move(members)}, {"fixes", fixes_json(report.fixes)}};
}

Json to_json(const TableReport& table) {
  Json causes = Json::array();
  for (const Cause cause : table.causes) causes.push_back(name_of(cause));
  return {{"name", table.name},
          {"kind", kind_of(table)},
          {"links", json_or_null(table.links)},
          {"kept_bytes", json_or_null(table.kept_bytes)},
          {"cause", name_of(table.cause)},
          {"causes", std::move(causes)},
          {"problem", table.is_problem},
          {"summary", summary_of(table)},
          {"readers", to_json(table.readers)},
          {"inputs", to_json(table.entries)},
          {"notes", notes_on(table)},
          {"fixes", fixes_json(table.fixes)},
          {"others", others_in_words(table)},
          {"verification", json_text_or_null(measurement_in_words(table))}};
}

std::string_view label_of(const Subject& subject) {
  return subject.is_kept ? "kept" : subject.is_lost ? "LOST" : "dropped";
}

/// The lost come last, next to the fixes. Returns how many rows it left out.
size_t print_entries(const std::vector<Subject>& entries, size_t most) {
  std::vector<const Subject*> shown;
  for (const std::string_view label : {"kept", "dropped", "LOST"}) {
    size_t count = 0;
    for (const Subject& entry : entries) {
      if (label_of(entry) == label && count++ < most) shown.push_back(&entry);
    }
  }
  size_t name_width = 0;
  size_t file_width = 0;
  for (const Subject* entry : shown) {
    name_width = std::clamp<size_t>(entry->name.size(), name_width, 32);
    file_width = std::clamp<size_t>(entry->file.size(), file_width, 40);
  }
  for (const Subject* entry : shown) {
    print_row(entry->is_lost ? Tone::bad : Tone::plain, label_of(*entry),
              fmt::format("{:<{}} {:>5}  {:<{}}  {}", entry->name, name_width, entry->size, entry->file, file_width,
                          entry->why));
  }
  return entries.size() - shown.size();
}

void print_table(const TableReport& table, const Linker& linker, bool shows_all) {
  print(Tone::strong, "{}: {} ({})", table.name, summary_of(table), linker.describe());
  // Such names are the toolchain's, and its tables are of interest only when they go wrong.
  if (table.name.starts_with("__") && linker.format() != Format::macho && table.cause == Cause::none && !shows_all)
    return;
  const size_t most = shows_all ? SIZE_MAX : brief_rows;
  const auto readers = std::span(table.readers).first(std::min(table.readers.size(), shows_all ? most : 3));
  for (const Subject& reader : readers)
    print_row(Tone::plain, "read by", reader.file.empty() ? reader.why : reader.why + "  in " + reader.file);
  const size_t left_out =
      table.readers.size() - readers.size() + table.unlisted_count + print_entries(table.entries, most);
  if (left_out > 0) print_row(Tone::faint, "", fmt::format("and {} more; --all shows them", left_out));
  for (const std::string& note : notes_on(table)) print_row(Tone::plain, "note", note);
  print_fixes(table.fixes);
  if (!table.others.empty()) print_row(Tone::plain, "others", join(others_in_words(table), "; "));
  if (table.measurement != Measurement::none) print_row(Tone::plain, "checked", measurement_in_words(table));
}

void print_registrations(const RegistrationReport& report, bool shows_all) {
  print(report.is_problem ? Tone::strong : Tone::plain, "{}{}: {}", report.is_problem ? "" : "note: ", report.file,
        summary_of(report));
  const size_t count = report.registrations.size();
  const size_t shown = std::min(count, shows_all ? SIZE_MAX : report.is_problem ? brief_rows : brief_note_rows);
  for (const Subject& subject : std::span(report.registrations).first(shown)) {
    print_row(report.is_problem ? Tone::bad : Tone::plain, report.is_problem ? "LOST" : "left out",
              fmt::format("{}  {}  {}", subject.name, subject.file, subject.why));
  }
  if (shown < count) print_row(Tone::faint, "", fmt::format("and {} more; --all shows them", count - shown));
  print_fixes(report.fixes);
}

/// The problems come first among them.
void print_registrations(const std::vector<RegistrationReport>& reports, bool shows_all, bool only_problems) {
  size_t note_count = 0;
  for (const RegistrationReport& report : reports) {
    if (report.is_problem || (!only_problems && (++note_count <= brief_note_rows || shows_all))) {
      print_registrations(report, shows_all);
    }
  }
  if (note_count > brief_note_rows && !shows_all) {
    print(Tone::faint, "and {} like these; --all shows them", count_of(note_count - brief_note_rows, "more note"));
  }
}

void print_all_clear(const Diagnosis& diagnosis) {
  print(Tone::strong, "No table loses an entry ({}).{}", diagnosis.linker->describe(),
        diagnosis.registrations.empty() && diagnosis.image_findings.empty()
            ? ""
            : " --strict counts the notes above as problems.");
  print_verdict(diagnosis);
  for (const std::string& item : diagnosis.checked) print_row(Tone::plain, "checked", item);
  for (const std::string& item : diagnosis.unchecked) print_row(Tone::plain, "skipped", item);
}

}  // namespace

void print_findings(const Diagnosis& diagnosis, bool shows_all, bool only_problems) {
  const bool fails = diagnosis.verdict.links == false;
  print_failures(diagnosis, shows_all);
  const auto is_of_table = [](const Failure& failure) { return failure.cause == FailureCause::table_bounds; };
  if (!std::ranges::all_of(diagnosis.failures, is_of_table)) print_verdict(diagnosis);
  // Once a link is known to fail, what the model could not read matters only if the user asked about it.
  for (const std::string& gap : !fails || only_problems ? diagnosis.gaps : Gaps())
    print(Tone::bad, "cannot tell: {}", gap);
  if (diagnosis.needs_real_link) print("--verify has the linker compile the bitcode, and reads what it makes.");
  for (const TableReport& table : diagnosis.tables) {
    if (table.is_problem || (!only_problems && !fails)) print_table(table, *diagnosis.linker, shows_all);
  }
  for (const ImageFinding& finding : diagnosis.image_findings) {
    if (finding.is_problem || !only_problems) print_image_finding(finding);
  }
  print_registrations(diagnosis.registrations, shows_all, only_problems || fails);
  const Status status = status_of(diagnosis);
  if (status == status_ok && !only_problems) print_all_clear(diagnosis);
  const bool is_verdict_unsaid = status == status_failed && diagnosis.verdict.links == true;
  if (is_verdict_unsaid || (status == status_problem_found && !diagnosis.overruled.empty())) print_verdict(diagnosis);
}

Json findings_json(const Diagnosis& diagnosis) {
  Json document{{"linker", diagnosis.linker ? Json(diagnosis.linker->describe()) : Json()},
                {"unknown", diagnosis.gaps},
                {"sections", Json::array()},
                {"registrations", Json::array()},
                {"image", Json::array()},
                {"checked", diagnosis.checked},
                {"unchecked", diagnosis.unchecked}};
  add_verdict(diagnosis, document);
  for (const RegistrationReport& report : diagnosis.registrations) document["registrations"].push_back(to_json(report));
  for (const TableReport& table : diagnosis.tables) document["sections"].push_back(to_json(table));
  for (const ImageFinding& finding : diagnosis.image_findings) document["image"].push_back(image_finding_json(finding));
  return document;
}

Status status_of(const Diagnosis& diagnosis) {
  if (diagnosis.verdict.links == false) return status_problem_found;
  const auto is_unknown = [](const TableReport& table) { return table.cause == Cause::unknown && !table.is_problem; };
  if (std::ranges::any_of(diagnosis.tables, is_unknown) || !diagnosis.gaps.empty()) return status_failed;
  const bool has_problem = std::ranges::any_of(diagnosis.tables, &TableReport::is_problem) ||
                           std::ranges::any_of(diagnosis.registrations, &RegistrationReport::is_problem) ||
                           std::ranges::any_of(diagnosis.image_findings, &ImageFinding::is_problem);
  return has_problem ? status_problem_found : status_ok;
}

}  // namespace xinspect::gc_sections_command

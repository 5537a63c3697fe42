#include <algorithm>
#include <map>
#include <utility>

#include "cli/search_flags.h"
#include "commands/debug_info_fixes.h"
#include "commands/dump_images_report.h"
#include "commands/gate.h"
#include "commands/report.h"
#include "debug_report/readers.h"
#include "debug_report/summary.h"
#include "support/parallel.h"
#include "support/text.h"

namespace xinspect::where_is_dwarf_command {
namespace {

using namespace inspect;

std::vector<std::string_view> answers_of(const Abilities& abilities) {
  std::vector<std::string_view> answers;
  if (abilities.names) answers.emplace_back("names");
  if (abilities.lines) answers.emplace_back("lines");
  if (abilities.inlined_calls) answers.emplace_back("inlined calls");
  return answers;
}

void add_json(const DebugReport& found, const std::vector<std::string>& fixes, Json& item) {
  item["format"] = name_of(found.binary.format());
  item["id"] = json_text_or_null(found.binary.identity().text());
  item["summary"] = summary_of(found);
  item["usable"] = found.is_usable();
  item["complete"] = found.is_complete();
  item["travels"] = found.travels();
  item["answers"] = {{"names", found.abilities.names},
                     {"lines", found.abilities.lines},
                     {"inlined_calls", found.abilities.inlined_calls}};
  for (const char* list : {"homes", "sections", "readers"}) item[list] = Json::array();
  for (const Home& home : found.homes) {
    item["homes"].push_back({{"kind", name_of(home.kind)},
                             {"path", home.path},
                             {"status", name_of(home.status)},
                             {"compression", json_text_or_null(name_of(home.compression))},
                             {"detail", json_text_or_null(home.detail)}});
  }
  for (const SectionSize& section : found.sections) {
    item["sections"].push_back({{"home", name_of(section.home)},
                                {"name", section.name},
                                {"stored_size", section.stored},
                                {"size", section.unpacked},
                                {"compression", json_text_or_null(name_of(section.compression))}});
  }
  item["dwarf_segment"] = !found.segment ? Json()
                                         : Json{{"no_access", found.segment->has_no_access},
                                                {"before_linkedit", found.segment->is_before_linkedit},
                                                {"signed", found.segment->is_signed}};
  for (const ReaderVerdict& reader : judge_readers(found)) {
    item["readers"].push_back(
        {{"tool", reader.tool}, {"reads", reader.reads}, {"why", reader.why}, {"evidence", reader.evidence}});
  }
  item["coverage"] = !found.coverage
                         ? Json()
                         : Json{{"functions", found.coverage->functions}, {"uncovered", found.coverage->uncovered}};
  item["fixes"] = fixes;
}

/// A label goes only on the first of its lines.
void print_labelled(std::string_view label, const std::vector<std::string>& lines) {
  for (const std::string& line : lines) print("  {:<14}{}", std::exchange(label, ""), line);
}

/// A program may have thousands of objects or split files, so only the first of each kind and verdict are shown.
void print_homes(const DebugReport& found) {
  constexpr u64 most_shown = 8;
  std::map<std::pair<HomeKind, HomeStatus>, u64> counts;
  for (const Home& home : found.homes) {
    if (++counts[{home.kind, home.status}] > most_shown) continue;
    const Tone tone = home.status == HomeStatus::found     ? Tone::good
                      : home.status == HomeStatus::missing ? Tone::plain
                                                           : Tone::bad;
    print(tone, "  {:<14}{:<12}{}{}", name_of(home.kind), name_of(home.status), trim(home.verdict()),
          home.compression == Compression::none ? "" : fmt::format(" ({})", name_of(home.compression)));
  }
  for (const auto& [key, count] : counts) {
    if (count <= most_shown) continue;
    print("  {:<14}{:<12}and {} more; see --json", name_of(key.first), name_of(key.second), count - most_shown);
  }
}

void print_sections(const DebugReport& found) {
  if (found.sections.empty()) return;
  print("");
  print(Tone::faint, "  {:<14}{:<24}{:>12}{:>12}", "in", "section", "stored", "unpacked");
  for (const SectionSize& section : found.sections) {
    print("  {:<14}{:<24}{:>12}{:>12}{}{}", name_of(section.home), section.name, section.stored, section.unpacked,
          section.compression == Compression::none ? "" : "  ", name_of(section.compression));
  }
}

void print_readers(const DebugReport& found) {
  if (found.sources.empty()) return;
  std::vector<std::string_view> readers;
  std::vector<std::string> others;
  for (const ReaderVerdict& reader : judge_readers(found)) {
    if (reader.is_relevant && reader.reads) readers.push_back(reader.tool);
    if (reader.is_relevant && !reader.reads) others.push_back(fmt::format("{}: {}", reader.tool, reader.why));
  }
  print_labelled("read by", {join(readers, ", ")});
  print_labelled("not by", others);
}

void print_report(const DebugReport& found, const std::vector<std::string>& fixes) {
  print(Tone::strong, "{}", headline(found.binary));
  print(found.is_complete() ? Tone::good : Tone::bad, "{}", summary_of(found));
  print("");
  print_homes(found);
  print_sections(found);
  print("");
  const std::vector<std::string_view> answers = answers_of(found.abilities);
  print_labelled("answers", {answers.empty() ? "nothing" : join(answers, ", ")});
  if (!found.sources.empty()) print_labelled("travels", {found.travels() ? "yes" : "no: it is in other files"});
  if (found.segment) print_labelled("__DWARF", {describe(*found.segment)});
  print_readers(found);
  print_labelled(found.is_complete() ? "to improve" : "to fix", fixes);
}

std::string name_with_slice(const Binary& binary) {
  return binary.origin().slice ? fmt::format("{} ({})", binary.name(), binary.arch().name()) : binary.name();
}

void print_one_line(const DebugReport& found) {
  print(found.is_complete() ? Tone::plain : Tone::bad, "{:<9}{}: {}",
        found.is_complete() ? "ok"
        : found.is_usable() ? "partial"
                            : "MISSING",
        name_with_slice(found.binary), summary_of(found));
}

/// What a release ships to be run. A kernel module is an object file.
bool is_program(const Binary& binary) {
  const std::string& name = binary.origin().member.empty() ? binary.path() : binary.origin().member;
  const bool is_kernel_module = name.ends_with(".ko") || name.find(".ko.") != std::string::npos;
  return binary.kind() == FileKind::executable || binary.kind() == FileKind::library ||
         (binary.kind() == FileKind::object && is_kernel_module);
}

int run(const Arguments& arguments) {
  ReportOptions options;
  SearchFlags search_flags;
  Gate gate;
  std::string sysroot;
  Parser parser("where-is-dwarf", "xinspect where-is-dwarf ./server dist/");
  options.declare(parser, "Binaries, archives, bundles, packages or dumps; a folder gives one line for each program");
  gate.declare(parser);
  parser.text("--sysroot", "DIR", sysroot, "For a dump: a copy of the crashed machine's files");
  search_flags.declare(parser);
  if (!parser.parse(arguments)) return status_ok;
  const SearchContext search = gate.start(options, search_flags.options());

  bool is_first = true;
  const auto describe = [&](const BinaryPtr& binary, Json& item, bool is_brief) {
    const Module module(binary, search);
    if (gate.is_confined()) module.search().stay_offline();
    DebugReport found = make_debug_report(module, available_threads());
    if (is_program(*binary) || binary->kind() == FileKind::debug_info)
      add_coverage(module, available_threads(), gate.least_coverage(), found);
    const std::vector<std::string> fixes = fixes_for(found, search.options());
    const bool passes = gate.is_strict() ? found.is_complete() : found.is_usable();
    gate.record({name_with_slice(*binary), passes ? JunitCase::Result::passed : JunitCase::Result::failure,
                 summary_of(found), fixes});
    if (options.json) {
      add_json(found, fixes, item);
    } else if (is_brief) {
      print_one_line(found);
      if (gate.is_strict() && !passes) print_labelled("to fix", fixes);
    } else {
      if (!is_first) print("");
      print_report(found, fixes);
    }
    is_first = false;
    // run_report() tells of the binary's own damage.
    if (binary->problems().empty()) print_warnings(module.search());
    return passes ? status_ok : status_problem_found;
  };
  const auto in_full = [&](const BinaryPtr& binary, Json& item) { return describe(binary, item, false); };
  const auto briefly = [&](const BinaryPtr& binary, Json& item) { return describe(binary, item, true); };
  const auto for_dump = [&](const Dump& dump, Json& item) {
    if (!std::exchange(is_first, false) && !options.json) print("");
    const Status status = report_dump_images(dump, {.search = search, .sysroot = sysroot}, gate.is_strict(),
                                             options.json ? &item : nullptr);
    gate.record({item["path"].get<std::string>(),
                 status == status_ok ? JunitCase::Result::passed : JunitCase::Result::failure,
                 status == status_ok ? "Every image has its debug info." : "An image lacks its debug info."});
    return status;
  };
  const Status status = run_report(options, in_full, {briefly, is_program, "executable or library"}, for_dump);
  gate.finish();
  return status;
}

const Registration registration({"where-is-dwarf", "Say where debug info is, who can read it, and how to fix it", run});

}  // namespace
}  // namespace xinspect::where_is_dwarf_command

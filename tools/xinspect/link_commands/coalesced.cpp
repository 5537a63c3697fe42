#include <algorithm>
#include <set>

#include "cli/advice.h"
#include "cli/search_flags.h"
#include "commands/report.h"
#include "link/builds/link_step.h"
#include "link_commands/coalesced_text.h"
#include "link_commands/coalesced_types.h"
#include "link_commands/step_folder.h"
#include "object/open.h"
#include "support/page_buffer.h"

namespace xinspect::coalesced_command {
namespace {

using namespace inspect;
using namespace inspect::coalescing;

Json section_json(const CoalescedSection& split) {
  Json atoms = Json::array();
  for (const Atom& atom : split.atoms) {
    Json block;
    if (atom.block)
      block = {{"first", atom.block->first}, {"last", atom.block->last ? Json(*atom.block->last) : Json()}};
    atoms.push_back({{"name", atom.name},
                     {"offset", atom.offset},
                     {"size", atom.size},
                     {"weak", atom.is_weak},
                     {"block", std::move(block)}});
  }
  return {{"file", split.file->name()},  {"arch", split.file->arch().name()}, {"segment", split.section->segment},
          {"name", split.section->name}, {"size", split.section->size},       {"atoms", std::move(atoms)}};
}

Json differences_json(const Resolution& symbol) {
  Json differences = Json::array();
  for (const Copy& copy : symbol.copies) {
    if (!copy.difference) continue;
    differences.push_back({{"file", copy.file->name()},
                           {"size", copy.size},
                           {"kind", name_of(copy.difference->kind)},
                           {"text", copy.difference->text}});
  }
  return differences;
}

Json symbol_json(const Resolution& symbol, const Report& report) {
  const auto files_where = [&](const auto& is_wanted) {
    Json files = Json::array();
    for (const Copy& copy : symbol.copies) {
      if (is_wanted(copy)) files.push_back(copy.file->name());
    }
    return files;
  };
  const Copy& first = symbol.copies.front();
  const std::optional<bool> differs = symbol.differs();
  Json entry;
  entry["name"] = symbol.name;
  entry["kept"] = symbol.kept() != nullptr ? Json(first.file->name()) : Json();
  entry["discarded"] = files_where([](const Copy& copy) { return copy.fate == Fate::discarded; });
  entry["differs"] = differs ? Json(*differs) : Json();
  entry["differing"] = files_where([](const Copy& copy) { return copy.differs.value_or(false); });
  entry["differences"] = differences_json(symbol);
  entry["category"] = name_of(symbol.category);
  entry["not_loaded"] = files_where([](const Copy& copy) { return copy.fate == Fate::not_loaded; });
  entry["unshared"] = files_where([](const Copy& copy) { return copy.fate == Fate::unshared; });
  entry["rule"] = name_of(first.rule);
  entry["size"] = first.size != 0 ? Json(first.size) : Json();
  entry["saved"] = symbol.saved;
  entry["ld64_keeps"] = symbol.ld64_keeps != nullptr ? Json(symbol.ld64_keeps->name()) : Json();
  entry["arch"] = report.arch.name();
  entry["dynamic"] = report.is_dynamic();
  return entry;
}

void print_document(const std::vector<Report>& reports, bool only_differing, const Problems& errors) {
  Json document{{"links", Json::array()},
                {"sections", Json::array()},
                {"symbols", Json::array()},
                {"problems", Json::array()},
                {"errors", errors}};
  for (const Report& report : reports) {
    const auto is_undecided = [](const Resolution& symbol) { return !symbol.differs(); };
    document["links"].push_back({{"format", name_of(report.format)},
                                 {"arch", report.arch.name()},
                                 {"linker", report.linker ? Json(report.linker->describe()) : Json()},
                                 {"stripped", report.stripped},
                                 {"not_compared", std::ranges::count_if(report.symbols, is_undecided)}});
    Json& symbols = document["symbols"];
    if (only_differing) {
      for (const Resolution* symbol : rank_differing(report)) symbols.push_back(symbol_json(*symbol, report));
    } else {
      for (const Resolution& symbol : report.symbols) symbols.push_back(symbol_json(symbol, report));
    }
    for (const CoalescedSection& section : report.sections) document["sections"].push_back(section_json(section));
    for (const Problem& problem : report.problems) {
      document["problems"].push_back({{"kind", problem.kind}, {"file", problem.file}, {"text", problem.text}});
    }
  }
  print_json(document);
}

std::vector<std::vector<BinaryPtr>> open_files(const ReportOptions& options, Problems& errors) {
  std::vector<std::vector<BinaryPtr>> files;
  for (const std::string& path : options.paths) {
    attempt(errors, [&] {
      Contents contents = open_all(path, {.arch = Arch(options.arch)});
      for (const std::string& member : contents.skipped) warn(member);
      errors.insert(errors.end(), contents.problems.begin(), contents.problems.end());
      for (const BinaryPtr& binary : contents.binaries) {
        for (const std::string& problem : binary->problems()) errors.push_back(binary->name() + ": " + problem);
      }
      files.push_back(std::move(contents.binaries));
    });
  }
  return files;
}

std::vector<Report> coalesce_command(const Words& command, const Assumptions& assumptions, Problems& errors) {
  never_advise({"--whole-archive"});
  const link::LinkStep step = link::step_from_command(command);
  const StepFolder folder(step);
  std::vector<Report> reports;
  reports.push_back(coalesce(link::plan_invocation(step.command(), assumptions.linker), errors));
  return reports;
}

odr::TypeReport compare_types_of_files(const ReportOptions& options, const SearchContext& search) {
  const auto open = [&](size_t index, Problems& errors) {
    Contents contents = open_all(options.paths[index], {.arch = Arch(options.arch)});
    errors.insert(errors.end(), contents.problems.begin(), contents.problems.end());
    // A member that is passed over may be bitcode, whose types would go unread.
    errors.insert(errors.end(), contents.skipped.begin(), contents.skipped.end());
    return std::move(contents.binaries);
  };
  return odr::compare_types(options.paths.size(), open, search);
}

/// Only the objects and members that the link takes are compared.
odr::TypeReport compare_types_of_link(const Words& command, const Assumptions& assumptions,
                                      const SearchContext& search) {
  Problems errors;
  std::vector<Report> reports = coalesce_command(command, assumptions, errors);
  std::vector<BinaryPtr>& objects = reports[0].binaries;
  std::erase(objects, nullptr);
  const auto open = [&](size_t index, Problems& /*errors*/) { return std::vector{std::move(objects[index])}; };
  odr::TypeReport report = odr::compare_types(objects.size(), open, search);
  report.errors.insert(report.errors.begin(), errors.begin(), errors.end());
  return report;
}

/// A damaged file is met by the opener, by the model, and by each comparison with one of its copies.
void drop_repeats(Problems& errors) {
  std::set<std::string> seen;
  std::erase_if(errors, [&](const std::string& error) { return !seen.insert(error).second; });
}

int run(const Arguments& arguments) {
  ReportOptions options;
  Listing listing;
  Assumptions assumptions;
  std::string linker;
  bool compares_types = false;
  SearchFlags search;
  Parser parser("coalesced", "xinspect coalesced --differing main.o util.o libcore.a");
  options.declare(parser, "Objects, archives and libraries in link order; or, after --, a link command");
  parser.flag("--all", listing.lists_everything, "List every definition and every copy, as JSON always does");
  parser.flag("--differing", listing.only_differing, "Show only copies that differ, and how; likely bugs first");
  parser.flag("--types", compares_types, "Compare the layouts of C++ types in the DWARF; exit 1 if two clash");
  parser.exclusive({"--types", "--differing"});
  search.declare_places(parser);
  parser.text("--linker", "NAME", linker, "Model lld, bfd, gold, mold, ld64, ld64.lld, lld-link or link");
  parser.flag("--whole-archive", assumptions.whole_archives, "Link every archive member, whether or not it is needed");
  // `--` may also come before files. A command is kept from the parser, which would give some of its words a meaning.
  const auto dashes = std::ranges::find(arguments, "--");
  Words command(dashes == arguments.end() ? dashes : dashes + 1, arguments.end());
  if (!link::starts_link_command(command)) command.clear();
  Arguments own(arguments.begin(), command.empty() ? arguments.end() : dashes);
  if (!command.empty()) own.emplace_back("COMMAND");
  if (!parser.parse(own)) return status_ok;
  if (!command.empty() && (options.paths.size() > 1 || assumptions.whole_archives || !options.arch.empty())) {
    fail("a link command says what is linked, so give it no files, --arch or --whole-archive");
  }
  if (!linker.empty()) assumptions.linker = link::linker_named(linker);
  if (compares_types) {
    const SearchContext context(search.options());
    return print_type_report(command.empty() ? compare_types_of_files(options, context)
                                             : compare_types_of_link(command, assumptions, context),
                             listing.lists_everything, options.json);
  }

  Problems errors;
  grow_heap_in_large_steps();
  const auto& reports =
      keep_until_exit<std::vector<Report>>(command.empty() ? coalesce(open_files(options, errors), assumptions, errors)
                                                           : coalesce_command(command, assumptions, errors));
  if (listing.only_differing && std::ranges::any_of(reports, &Report::is_dynamic)) {
    errors.emplace_back(
        "copies in linked images cannot be compared; name the objects and archives, or the link command");
  }
  drop_repeats(errors);
  if (options.json) {
    print_document(reports, listing.only_differing, errors);
  } else {
    for (const Report& one : reports) {
      if (&one != reports.data()) print("");
      print_report(one, listing);
    }
  }
  for (const std::string& error : errors) report(error);
  if (!errors.empty()) return status_failed;
  const bool has_problem = std::ranges::any_of(reports, [](const Report& one) { return !one.problems.empty(); });
  return has_problem ? status_problem_found : status_ok;
}

const Registration registration({"coalesced", "Show which copy of each duplicated definition the linker keeps", run});

}  // namespace
}  // namespace xinspect::coalesced_command

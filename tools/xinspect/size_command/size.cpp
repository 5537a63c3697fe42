#include <algorithm>
#include <set>

#include "cli/search_flags.h"
#include "commands/report.h"
#include "object/open.h"
#include "size_command/size_report.h"
#include "support/files.h"
#include "support/new_file.h"
#include "support/path.h"
#include "support/text.h"

namespace xinspect::size_command {
namespace {

using namespace inspect;
using namespace inspect::size;

struct SizeOptions {
  std::string by;
  std::string base;
  std::string map;
  std::string base_map;
  std::string script;
  std::string html;
  std::string arch;
  std::string order = "memory";
  std::vector<std::string> budgets;
  unsigned limit = 30;
  bool lists_all = false;
  bool keeps_mangled = false;
  bool json = false;
};

/// The files of one build.
struct BuildFiles {
  std::unique_ptr<Module> module;
  std::optional<link::LinkerMap> map;

  Build build() const { return {module.get(), map ? &*map : nullptr}; }
};

/// `path` is a binary or a map, or is empty.
BuildFiles open_build(const std::string& path, const std::string& map_path, const std::string& arch,
                      const SearchContext& search) {
  BuildFiles files;
  if (!map_path.empty()) {
    files.map = link::read_linker_map(map_path);
    if (!files.map) fail(ReasonCode::unsupported, "{}: not a map of GNU ld, gold, lld, mold or ld64", map_path);
  }
  if (path.empty()) return files;
  BinaryPtr binary;
  try {
    binary = open_one(path, {.arch = Arch(arch)});
  } catch (const Error& error) {
    if (error.code() != ReasonCode::not_a_binary || files.map) throw;
    ignoring_damage([&] { files.map = link::read_linker_map(path); });
    if (!files.map) fail(error.code(), "{}; nor is it a map of GNU ld, gold, lld, mold or ld64", error.what());
    return files;
  }
  const bool has_format = binary->elf() != nullptr || binary->macho() != nullptr || binary->coff() != nullptr;
  if (!has_format || binary->kind() == FileKind::core) {
    fail(ReasonCode::unsupported, "{}: a {} has no size of its own; name the program or library", path,
         binary->describe());
  }
  files.module = std::make_unique<Module>(std::move(binary), search);
  return files;
}

std::vector<link::MemoryRegion> regions_of(const BuildFiles& files, const std::string& script) {
  if (script.empty()) return files.map ? files.map->regions : std::vector<link::MemoryRegion>();
  // The linker looks in its working folder and under -L, which is usually where the script itself is.
  const TextSource read = [&](const std::string& path) {
    const std::string beside = join_path(directory_of(script), path);
    return read_text_file(is_file(beside) ? beside : path);
  };
  link::SymbolValues values;
  if (files.module && files.module->binary().find_section(".symtab") != nullptr) {
    values = [&](std::string_view name) -> std::optional<u64> {
      for (const Symbol& symbol : files.module->binary().symbols()) {
        if (symbol.kind != SymbolKind::undefined && symbol.name() == name) return symbol.address;
      }
      return std::nullopt;
    };
  }
  std::vector<link::MemoryRegion> regions = link::read_memory_regions(read_text_file(script), script, read, values);
  if (regions.empty())
    fail(ReasonCode::no_such_part, "{}: the script has no MEMORY command, so there are no regions", script);
  return regions;
}

Summary summarise(const BuildFiles& files, const Measurement& measurement, const std::string& script,
                  SizeReport& report) {
  Summary summary{
      files.build().name(), files.module ? files.module->binary().describe() : "linker map", !files.module, {}};
  std::vector<std::string> outside;
  summary.totals = {measurement.layout.totals(), measurement.layout.classic_totals(),
                    region_use(measurement.layout, regions_of(files, script), outside), !summary.is_map};
  if (!outside.empty()) {
    // The regions' figures would then look right, and a budget on one would pass.
    const std::string text = fmt::format("{}: no region holds {}", summary.name, join(outside, ", "));
    (script.empty() ? report.notes : report.errors)
        .push_back(script.empty() ? text : text + "; is " + script + " its script?");
  }
  constexpr size_t most_problems = 10;
  const Problems& problems = measurement.owners.problems;
  report.errors.insert(report.errors.end(), problems.begin(),
                       problems.begin() + std::min(problems.size(), most_problems));
  if (problems.size() > most_problems)
    report.errors.push_back(fmt::format("and {} more", problems.size() - most_problems));
  if (files.module) {
    for (const std::string& problem : files.module->binary().problems())
      report.errors.push_back(summary.name + ": " + problem);
  }
  return summary;
}

/// Says what the rows lack, and what would supply it.
void add_notes(const BuildFiles& files, const Measurement& measurement, SizeReport& report) {
  const std::string name = files.build().name();
  const auto why_not = [&] { return files.module ? files.module->search().why_no_lines().text : "the map names none"; };
  const Grouping grouping = report.grouping;
  if (!files.module)
    report.notes.push_back(name + ": a map has no section flags, so flash and RAM are inferred from names");
  if (grouping == Grouping::object && !measurement.knows(grouping)) {
    report.notes.push_back(name + ": nothing in it names its objects; link with -Wl,-Map=FILE and give --map");
  } else if (!measurement.knows(grouping) || (grouping == Grouping::symbol && measurement.is_stripped)) {
    report.notes.push_back(fmt::format("{}: {} are not known: {}; --debug-file or --map would name them", name,
                                       grouping == Grouping::symbol ? "its own symbols" : "its units", why_not()));
  } else if (grouping == Grouping::library && !measurement.knows(Grouping::object)) {
    report.notes.push_back(name +
                           ": its debug info names no libraries, so the rows are source folders; --map gives archives");
  } else if (grouping == Grouping::symbol && measurement.has_inferred_sizes) {
    report.notes.push_back(name +
                           ": the map has no sizes or static symbols, so a symbol reaches to the next in its section");
  }
}

/// Rows that only one build can name would all look new or gone.
void require_like_builds(const BuildFiles& now_files, const Measurement& now, const BuildFiles& base_files,
                         const Measurement& base, Grouping grouping) {
  if (!now_files.module != !base_files.module) {
    fail("{} and {} cannot be compared: give two binaries, or two maps", now_files.build().name(),
         base_files.build().name());
  }
  const bool needs_objects = grouping >= Grouping::unit;
  const bool is_alike = now.knows(grouping) == base.knows(grouping) &&
                        (grouping != Grouping::symbol ||
                         (now.is_stripped == base.is_stripped && now.has_inferred_sizes == base.has_inferred_sizes)) &&
                        (!needs_objects || now.knows(Grouping::object) == base.knows(Grouping::object));
  if (is_alike) return;
  fail(
      ReasonCode::no_debug_info,
      "{} and {} cannot be compared by {}: one has names that the other lacks; give both builds the same kinds of file "
      "(--map goes with --base-map), or use --by section",
      now_files.build().name(), base_files.build().name(), name_of(grouping));
}

std::vector<Member> list_members(const link::LinkerMap& map, const std::vector<Row>& objects) {
  std::unordered_map<std::string_view, const link::LinkerMap::Extraction*> reasons;
  for (const link::LinkerMap::Extraction& extraction : map.extractions) reasons.emplace(extraction.member, &extraction);
  std::vector<Member> members;
  for (const Row& row : objects) {
    Member member{row.name(), row.sizes, {}};
    constexpr size_t longest_chain = 32;
    for (auto step = reasons.find(row.name()); step != reasons.end() && member.chain.size() < longest_chain;) {
      member.chain.push_back(*step->second);
      step = reasons.find(step->second->referrer);
    }
    if (!member.chain.empty()) members.push_back(std::move(member));
  }
  return members;
}

void write_page(const std::string& path, const std::string& page, const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    if (is_same_entry(path, input)) fail("--html {}: that is one of the inputs", path);
  }
  const std::string folder(directory_of(path));
  NewFile file(folder.empty() ? "." : folder);
  file.append(as_bytes(page));
  file.publish_over(path);
}

Grouping choose_grouping(const SizeOptions& options, const BuildFiles& files) {
  for (const Grouping grouping :
       {Grouping::section, Grouping::symbol, Grouping::unit, Grouping::object, Grouping::library}) {
    if (name_of(grouping) == options.by) return grouping;
  }
  return !files.module ? Grouping::object : options.base.empty() ? Grouping::section : Grouping::symbol;
}

/// The treemap's levels, which always end in symbols.
std::vector<Grouping> levels_for(Grouping grouping) {
  if (grouping == Grouping::library) return {Grouping::library, Grouping::unit, Grouping::symbol};
  return {grouping == Grouping::symbol ? Grouping::section : grouping, Grouping::symbol};
}

int report_sizes(const std::string& path, const SizeOptions& options, SearchOptions search) {
  std::vector<Budget> budgets;
  budgets.reserve(options.budgets.size());
  for (const std::string& text : options.budgets) budgets.push_back(parse_budget(text));
  const SearchContext context(search);
  const BuildFiles files = open_build(path, options.map, options.arch, context);
  search.debug_file.clear();
  const BuildFiles base_files = open_build(options.base, options.base_map, options.arch, context.with(search));
  const bool has_base = base_files.module || base_files.map;

  SizeReport report{.grouping = choose_grouping(options, files), .is_ranked_by_file = options.order == "file"};
  const std::vector<Grouping> levels =
      options.html.empty() ? std::vector{report.grouping} : levels_for(report.grouping);
  const Measurement now = measure(files.build(), levels);
  std::optional<Measurement> base;
  report.now = summarise(files, now, options.script, report);
  add_notes(files, now, report);
  if (has_base) {
    base.emplace(measure(base_files.build(), levels));
    require_like_builds(files, now, base_files, *base, report.grouping);
    report.base = summarise(base_files, *base, options.script, report);
  }
  for (const Budget& budget : budgets) {
    const auto checks = check_budget(budget, report.now.totals, has_base ? &report.base->totals : nullptr);
    report.budgets.insert(report.budgets.end(), checks.begin(), checks.end());
  }
  const std::map<std::string_view, u64 Sizes::*> measures{
      {"memory", &Sizes::memory}, {"file", &Sizes::file}, {"flash", &Sizes::flash}, {"ram", &Sizes::ram}};
  const auto rows_by = [&](std::vector<Grouping> groupings) {
    return tabulate(now, base ? &*base : nullptr,
                    {std::move(groupings), !options.keeps_mangled, measures.at(options.order)});
  };
  report.rows = rows_by({report.grouping});
  if (files.map && !files.map->extractions.empty())
    report.members = list_members(*files.map, rows_by({Grouping::object}));
  if (!options.html.empty()) {
    write_page(options.html, size_page(report, rows_by(levels)),
               {path, options.map, options.base, options.base_map, options.script});
  }

  if (options.json) {
    print_size_json(report);
  } else {
    print_size_text(report, options.lists_all ? 0 : options.limit);
  }
  for (const BuildFiles* build : {&files, &base_files}) {
    if (build->module) print_warnings(build->module->search());
  }
  for (const std::string& error : report.errors) xinspect::report(error);
  if (!report.errors.empty()) return status_failed;
  const auto overflows = [](const RegionUse& use) { return use.used > use.region.length; };
  const bool is_over = std::ranges::any_of(report.budgets, &BudgetCheck::is_broken) ||
                       std::ranges::any_of(report.now.totals.regions, overflows);
  return is_over ? status_problem_found : status_ok;
}

int run(const Arguments& arguments) {
  SizeOptions options;
  SearchFlags search;
  std::vector<std::string> paths;
  Parser parser("size", "xinspect size --by symbol --base old.elf --budget flash=64K new.elf");
  parser.usage({"[OPTIONS] FILE"});
  parser.operands("FILE", paths, false, "A program or library, or its linker's map");
  parser.choice("--by", {"section", "symbol", "unit", "object", "library"}, options.by, "What the rows are");
  parser.text("--base", "OLD", options.base, "Say what has changed since this build");
  parser.text("--map", "FILE", options.map, "The linker's map, for objects, libraries and regions");
  parser.text("--base-map", "FILE", options.base_map, "The map of the base");
  parser.text("--script", "FILE", options.script, "The linker script, for its MEMORY regions");
  parser.repeated("--budget", "NAME=BYTES", options.budgets,
                  "Exit 1 if a total or region is larger: flash=64K, ram=+512 since the base, FLASH=90%");
  parser.text("--html", "OUT", options.html, "Also write a treemap, as one page that loads nothing");
  parser.choice("--sort", {"memory", "file", "flash", "ram"}, options.order, "What the rows are ranked by");
  parser.number("-n,--limit", options.limit, 1, 1'000'000'000, "Show this many rows, and sum the rest");
  parser.flag("--all", options.lists_all, "Show every row, as JSON always does");
  parser.flag("--no-demangle", options.keeps_mangled, "Leave names as the linker spells them");
  parser.text("--arch", "NAME", options.arch, "This slice of a universal file");
  parser.flag("--json", options.json, "Print one JSON document");
  search.declare(parser);
  if (!parser.parse(arguments)) return status_ok;
  if (paths.size() > 1) fail("name one file; to compare two builds, give the older one to --base");
  if (paths.empty() && options.map.empty())
    fail("name a program, a library or a linker's map; see `xinspect size --help`");
  return report_sizes(paths.empty() ? "" : paths[0], options, search.options());
}

const Registration registration({"size", "Show what fills a binary, and what grew since another build", run});

}  // namespace
}  // namespace xinspect::size_command

#include <algorithm>
#include <utility>

#include "cli/advice.h"
#include "cli/search_flags.h"
#include "cli/utc_time.h"
#include "commands/debugmap_yaml.h"
#include "commands/report.h"
#include "support/parallel.h"
#include "support/text.h"

namespace xinspect::debugmap_command {
namespace {

using namespace inspect;

/// An object that cannot be read is as good as missing; its reason says which it is.
std::string_view status_word(const ObjectVerdict& verdict) {
  if (verdict.home.status == HomeStatus::found) return "ok";
  return verdict.home.status == HomeStatus::mismatch ? "stale" : "missing";
}

ReasonCode reason_code_of(const ObjectVerdict& verdict) {
  if (verdict.home.status != HomeStatus::found) return verdict.home.reason().code;
  return verdict.is_redated() ? ReasonCode::file_changed : ReasonCode::none;
}

std::string date_text(u64 timestamp) {
  if (const auto when = utc_time(timestamp)) return fmt::format("{} {} UTC", when->date, when->time);
  return timestamp == 0 ? "no timestamp" : fmt::format("timestamp {}", timestamp);
}

std::string why_no_map(const Binary& binary) {
  if (binary.format() != Format::macho) return "only Mach-O files have one";
  if (binary.has_dwarf()) return "its DWARF is in the file itself";
  if (binary.kind() == FileKind::object) return "the linker writes it, and this is an object file";
  return "it was compiled without -g, linked with -S, or stripped";
}

Json symbols_json(const DebugMapObjects& objects, const stabs::MapObject& object) {
  Json symbols = Json::array();
  for (const stabs::MapSymbol& symbol : object.symbols) {
    const std::optional<u64> address = objects.address_of(symbol);
    Json& entry = symbols.emplace_back();
    entry["name"] = symbol.name();
    entry["address"] = address ? json_address(*address) : Json();
    entry["size"] = symbol.is_function ? Json(symbol.size) : Json();
  }
  return symbols;
}

void add_json(const DebugMapObjects& objects, Json& item) {
  for (size_t index = 0; index < objects.map().objects().size(); ++index) {
    const stabs::MapObject& object = objects.map().objects()[index];
    const ObjectVerdict& verdict = objects.verdict(index);
    Json& entry = item["objects"].emplace_back();
    entry["path"] = object.path;
    entry["member"] = json_text_or_null(object.member);
    entry["library"] = json_text_or_null(object.library);
    entry["source"] = json_text_or_null(object.source());
    entry["timestamp"] = object.timestamp;
    entry["status"] = status_word(verdict);
    entry["found_at"] = verdict.object != nullptr ? Json(verdict.home.path) : Json();
    entry["reason"] = json_text_or_null(verdict.cause);
    entry["reason_code"] = json_text_or_null(name_of(reason_code_of(verdict)));
    entry["symbols"] = symbols_json(objects, object);
  }
  for (const stabs::MapObject& module : objects.map().swift_modules()) {
    item["swift_modules"].push_back({{"path", module.path},
                                     {"timestamp", module.timestamp},
                                     {"status", objects.find_file(module.path) ? "ok" : "missing"}});
  }
}

void print_symbols(const DebugMapObjects& objects, size_t index) {
  const std::vector<stabs::MapSymbol>& symbols = objects.map().objects()[index].symbols;
  const ObjectVerdict& verdict = objects.verdict(index);
  std::vector<std::pair<std::optional<u64>, size_t>> rows;
  rows.reserve(symbols.size());
  for (const stabs::MapSymbol& symbol : symbols) rows.emplace_back(objects.address_of(symbol), rows.size());
  std::ranges::sort(rows);
  for (const auto& [address, position] : rows) {
    const stabs::MapSymbol& symbol = symbols[position];
    const bool is_lacking = symbol.is_function && verdict.object != nullptr && verdict.atoms[position] == nullptr;
    print("           {:>11} {:>7}  {}{}", address ? fmt::format("{:#x}", *address) : "unknown",
          symbol.is_function ? std::to_string(symbol.size) : "data", symbol.name(),
          is_lacking ? "  (not in the object)" : "");
  }
}

void print_text(const DebugMapObjects& objects, bool with_symbols) {
  for (const stabs::MapObject& module : objects.map().swift_modules()) {
    print("  {:<8} {}", objects.find_file(module.path) ? "ok" : "missing", module.path);
    print(Tone::faint, "           Swift module, {}", date_text(module.timestamp));
  }
  std::map<std::string_view, size_t> counts;
  for (size_t index = 0; index < objects.map().objects().size(); ++index) {
    const stabs::MapObject& object = objects.map().objects()[index];
    const ObjectVerdict& verdict = objects.verdict(index);
    ++counts[status_word(verdict)];
    const Tone tone = verdict.home.status == HomeStatus::found ? Tone::plain : Tone::bad;
    print(tone, "  {:<8} {}", status_word(verdict), verdict.home.path);
    print(Tone::faint, "           from {}, {}, {}", object.source().empty() ? "an unnamed source" : object.source(),
          date_text(object.timestamp), count_of(object.symbols.size(), "symbol"));
    if (!object.library.empty()) print(Tone::faint, "           merged from {}", object.library);
    if (!verdict.cause.empty() && !verdict.is_trusted()) print(tone, "           {}", verdict.cause);
    if (with_symbols) print_symbols(objects, index);
  }
  print("  {}: {} ok, {} stale, {} missing", count_of(objects.map().objects().size(), "object"), counts["ok"],
        counts["stale"], counts["missing"]);
  const std::string flags = advisable({"--prefix-map OLD=NEW", "--debug-dir DIR"});
  if (counts["missing"] != 0 && !flags.empty()) print("  If the objects have moved, pass {}.", flags);
}

/// Warns of what the chosen layout has no place for.
Status review(const DebugMapObjects& objects, bool names_each_failure) {
  Status status = status_ok;
  for (size_t index = 0; index < objects.map().objects().size(); ++index) {
    const ObjectVerdict& verdict = objects.verdict(index);
    if (verdict.is_trusted()) continue;
    status = status_problem_found;
    if (names_each_failure) warn(verdict.home.verdict());
  }
  return status;
}

struct Options {
  ReportOptions report;
  SearchOptions search;
  std::string format = "text";
  bool with_symbols = false;

  bool is_text() const { return !report.json && format == "text"; }
};

struct OpenedMap {
  OpenedMap(const BinaryPtr& binary, const SearchOptions& options)
      : search(binary, SearchContext(options)), objects(search) {}

  Search search;
  DebugMapObjects objects;
};

Status describe(const Options& options, const BinaryPtr& binary, Json& item) {
  item["objects"] = item["swift_modules"] = Json::array();
  // Closing thousands of objects takes time, which the last binary is spared.
  static auto& kept = keep_until_exit<std::optional<OpenedMap>>();
  const auto& [search, objects] = kept.emplace(binary, options.search);
  if (objects.map().objects().empty()) {
    if (options.is_text()) {
      print("  no debug map: {}", why_no_map(*binary));
    } else {
      report(fmt::format("{}: no debug map: {}", binary->name(), why_no_map(*binary)));
    }
    if (objects.map().swift_modules().empty()) return status_problem_found;
  }
  objects.judge_all(available_threads());
  if (options.is_text()) {
    print_text(objects, options.with_symbols);
  } else if (options.report.json) {
    add_json(objects, item);
  } else {
    print_dsymutil_yaml(search, objects);
  }
  return objects.map().objects().empty() ? status_problem_found : review(objects, options.format == "yaml");
}

int run(const Arguments& arguments) {
  Options options;
  SearchFlags search;
  Parser parser("debugmap", "xinspect debugmap --symbols ./hello");
  options.report.declare(parser);
  parser.flag("--symbols", options.with_symbols, "List each object's symbols, as JSON and YAML always do");
  parser.choice("--format", {"text", "yaml"}, options.format, "Text, or the map that `dsymutil -y` reads");
  search.declare(parser);
  parser.exclusive({"--format", "--json"});
  if (!parser.parse(arguments)) return status_ok;
  options.search = search.options();

  bool is_first = true;
  if (options.format == "yaml") {
    options.report.on_file = [](const std::string& /*path*/, const std::vector<BinaryPtr>& binaries) {
      if (binaries.size() < 2 || !binaries[0]->origin().slice) return;
      warn(
          fmt::format("{0} has {1} slices, and `dsymutil -y` reads only the first map; choose one with --arch, or run "
                      "`xinspect export --format dsym`, which does them all",
                      binaries[0]->path(), binaries.size()));
    };
  }
  return run_report(options.report, [&](const BinaryPtr& binary, Json& item) {
    if (options.is_text()) {
      if (!std::exchange(is_first, false)) print("");
      print(Tone::strong, "{}", headline(*binary));
    }
    return describe(options, binary, item);
  });
}

const Registration registration({"debugmap", "List the object files that hold a Mach-O binary's DWARF", run});

}  // namespace
}  // namespace xinspect::debugmap_command

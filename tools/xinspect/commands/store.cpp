#include "inspect/store.h"

#include <algorithm>

#include "cli/advice.h"
#include "cli/json.h"
#include "cli/search_flags.h"
#include "cli/utc_time.h"
#include "support/error.h"
#include "support/stream.h"
#include "support/text.h"

namespace xinspect::store_command {
namespace {

using namespace inspect;

std::string_view summary_of_action(std::string_view name);

/// What every action takes.
struct Command {
  Command(std::string_view action, std::string_view form, std::string_view example)
      : parser(fmt::format("store {}", action), example) {
    parser.summary(summary_of_action(action));
    parser.usage({fmt::format("[OPTIONS] {}", form)});
    parser.flag("--json", json, "Print JSON");
  }

  /// Returns false if it printed the help instead.
  bool parse(const Arguments& arguments, const std::string& help, std::string_view required_operand = {}) {
    parser.operands("STORE", operands, true, help);
    if (!parser.parse(arguments)) return false;
    root = operands.front();
    operands.erase(operands.begin());
    if (operands.empty() && !required_operand.empty()) fail("name at least one {} after the store", required_operand);
    document = {{"store", root}, {"builds", Json::array()}};
    return true;
  }

  void fall_to(Status worse, std::string_view text) {
    report(text);
    status = std::max(status, worse);
  }

  /// Gives `show` what `action` returns for each identity that the operands name. One that fails stops no other.
  template <typename Action, typename Show>
  void for_each_named(const Action& action, const Show& show) {
    std::vector<std::string> seen;
    for (const std::string& id : operands) {
      std::string key = to_lower(id);
      std::erase(key, '-');
      if (std::ranges::count(seen, key) != 0) continue;
      seen.push_back(key);
      std::optional<StoredBuild> build;
      try {
        build = action(id);
        if (!build) fall_to(status_problem_found, fmt::format("{} has no build with the identity {}", root, id));
      } catch (const Error& error) {
        fall_to(status_failed, error.what());
      }
      if (build) show(*build);
    }
  }

  int finish() const {
    if (json) print_json(document);
    return status;
  }

  Parser parser;
  bool json = false;
  std::string root;
  std::vector<std::string> operands;
  Json document;
  Status status = status_ok;
};

std::string describe_size(u64 bytes) {
  return bytes < 1'000'000 ? fmt::format("{} kB", (bytes + 999) / 1000)
                           : fmt::format("{:.1f} MB", static_cast<double>(bytes) / 1e6);
}

/// In UTC, as ISO 8601 spells it. Empty if it is unknown.
std::string describe_time(std::int64_t seconds) {
  const auto when = utc_time(static_cast<u64>(seconds));
  return when ? fmt::format("{}T{}Z", when->date, when->time) : "";
}

std::string describe_parts(const std::vector<StoreFile>& files, bool only_new = false) {
  std::vector<std::string_view> parts;
  for (const StoreFile& file : files) {
    if ((file.is_new || !only_new) && std::ranges::count(parts, name_of(file.part)) == 0)
      parts.push_back(name_of(file.part));
  }
  return join(parts, ", ");
}

std::string describe_fault(const StoreFault& fault) { return fault.path + ": " + fault.detail; }

/// A line on a terminal, from show() to clear().
class Progress {
 public:
  void show(std::string_view path, size_t number, size_t count) {
    if (!is_terminal(Stream::errors)) return;
    flush_output();
    const std::string name = printable(path);
    line_ = fmt::format("xinspect: indexing {} of {}: {}", number, count,
                        name.substr(name.size() - std::min<size_t>(name.size(), 40)));
    write_all(Stream::errors, line_ + "\r");
  }

  void clear() {
    if (!line_.empty()) write_all(Stream::errors, std::string(line_.size(), ' ') + "\r");
    line_.clear();
  }

 private:
  std::string line_;
};

void show_addition(Command& command, const AddedBuild& build) {
  if (build.status == AddStatus::failed) return command.fall_to(status_failed, with_advice(build.problem));
  Json files = Json::array();
  for (const StoreFile& file : build.files)
    files.push_back({{"part", name_of(file.part)}, {"path", file.path}, {"new", file.is_new}});
  command.document["builds"].push_back({{"path", build.path},
                                        {"arch", build.arch},
                                        {"id", build.id},
                                        {"status", name_of(build.status)},
                                        {"files", files},
                                        {"problem", json_text_or_null(build.problem.text)}});
  if (!command.json) {
    const std::string parts = describe_parts(build.files, build.status == AddStatus::added);
    print(build.problem ? Tone::bad : Tone::plain, "{:<9}{}  {}{}{}{}", name_of(build.status), build.id, build.path,
          build.is_slice ? " (" + build.arch + ")" : "", parts.empty() ? "" : ": ", parts);
  }
  for (const std::string& warning : build.warnings) warn(warning);
  if (build.lacks_sources) {
    command.fall_to(status_problem_found, build.path +
                                              ": no source file was stored; only those that match a checksum "
                                              "in the debug info are, which clang's DWARF 5 and PDBs record");
  }
  if (build.status == AddStatus::conflict) {
    command.fall_to(status_problem_found,
                    fmt::format("{}: nothing was stored: {}; to replace it, run `xinspect store remove {} {}` first",
                                build.path, build.problem.text, shell_quote(command.root), build.id));
  } else if (build.problem) {
    command.fall_to(status_problem_found,
                    fmt::format("{}: the index is incomplete. {}", build.path, build.problem.text));
  }
}

int add(const Arguments& arguments) {
  Command command("add", "STORE FILE...", "xinspect store add symbols/ build/server");
  AddOptions options;
  SearchFlags search;
  command.parser.flag("--index-only", options.index_only, "Keep the index, and not the binary or its debug files");
  command.parser.flag("--breakpad", options.breakpad, "Also write a Breakpad symbol file");
  command.parser.flag("--sources", options.sources, "Also keep the source files that match their recorded checksums");
  command.parser.repeated("--label", "TEXT", options.labels, "Label each build, as with its release (repeatable)");
  command.parser.number("-j,--threads", options.threads, 1, 1024, "Threads for indexing (default: every processor)");
  search.declare_places(command.parser);
  if (!command.parse(arguments, "The store, then each binary, debug file, package, folder or other store", "file"))
    return status_ok;
  const Store store(command.root);
  options.search = search.options();
  Progress progress;
  options.on_start = [&](std::string_view path, size_t number, size_t count) { progress.show(path, number, count); };
  options.on_result = [&](const AddedBuild& build) {
    progress.clear();
    show_addition(command, build);
  };
  store.add(command.operands, options);
  return command.finish();
}

Json faults_as_json(const std::vector<StoreFault>& faults) {
  Json list = Json::array();
  for (const StoreFault& fault : faults)
    list.push_back({{"kind", name_of(fault.kind)}, {"path", fault.path}, {"detail", fault.detail}});
  return list;
}

Json& add_to_json(Command& command, const StoredBuild& build) {
  Json files = Json::array();
  for (const StoreFile& file : build.files)
    files.push_back({{"part", name_of(file.part)}, {"path", file.path}, {"size", file.size}});
  Json& builds = command.document["builds"];
  builds.push_back({{"id", build.id},
                    {"name", json_text_or_null(build.name)},
                    {"format", build.format ? Json(name_of(*build.format)) : Json()},
                    {"arch", json_text_or_null(build.arch)},
                    {"index", json_text_or_null(build.index_origin)},
                    {"added", json_text_or_null(describe_time(build.added))},
                    {"labels", build.labels},
                    {"files", files},
                    {"faults", faults_as_json(build.faults)}});
  return builds.back();
}

std::string describe_build(const StoredBuild& build) {
  return fmt::format("{:<40}  {:<10}  {:<14}{:>9}  {}: {}{}", build.id, describe_time(build.added).substr(0, 10),
                     build.format ? fmt::format("{} {}", name_of(*build.format), build.arch) : "",
                     describe_size(build.size), build.name.empty() ? "?" : build.name, describe_parts(build.files),
                     build.labels.empty() ? "" : "  [" + join(build.labels, ", ") + "]");
}

int list(const Arguments& arguments) {
  Command command("list", "STORE [ID...]", "xinspect store list symbols/");
  std::vector<std::string> labels;
  command.parser.repeated("--label", "TEXT", labels, "Only the builds with this label (repeatable)");
  if (!command.parse(arguments, "The store, then each build ID, UUID or GUID (default: all)")) return status_ok;
  const Store store(command.root);
  const auto show = [&](const StoredBuild& build) {
    for (const StoreFault& fault : build.faults)
      command.fall_to(fault.kind == StoreFaultKind::unreadable ? status_failed : status_problem_found,
                      describe_fault(fault));
    if (!labels.empty() && std::ranges::find_first_of(build.labels, labels) == build.labels.end()) return;
    add_to_json(command, build);
    if (command.json) return;
    print("{}", describe_build(build));
    if (command.operands.empty()) return;
    for (const StoreFile& file : build.files)
      print("  {:<12}{:>9}  {}", name_of(file.part), describe_size(file.size), file.path);
    if (!build.index_origin.empty()) print("  The index was {}.", build.index_origin);
  };
  if (command.operands.empty()) std::ranges::for_each(store.list(), show);
  command.for_each_named([&](const std::string& id) { return store.find(id); }, show);
  return command.finish();
}

int remove(const Arguments& arguments) {
  Command command("remove", "STORE ID...", "xinspect store remove symbols/ 4c4c44f755553144a1b2c3d4e5f60718");
  if (!command.parse(arguments, "The store, then each build ID, UUID or GUID", "identity")) return status_ok;
  const Store store(command.root);
  command.for_each_named([&](const std::string& id) { return store.remove(id); },
                         [&](const StoredBuild& build) {
                           add_to_json(command, build);
                           if (!command.json)
                             print("removed  {}{}{}", build.id, build.name.empty() ? "" : "  ", build.name);
                           for (const StoreFault& fault : build.faults)
                             command.fall_to(status_problem_found, describe_fault(fault));
                         });
  return command.finish();
}

int verify(const Arguments& arguments) {
  Command command("verify", "STORE [ID...]", "xinspect store verify symbols/");
  if (!command.parse(arguments, "The store, then each build ID, UUID or GUID (default: all)")) return status_ok;
  const Store store(command.root);
  StoreCheck check = command.operands.empty() ? store.verify() : StoreCheck();
  command.for_each_named([&](const std::string& id) { return store.verify(id); },
                         [&](const StoredBuild& build) { check.builds.push_back(build); });
  u64 damaged = 0;
  for (const StoredBuild& build : check.builds) {
    Json& problems = add_to_json(command, build)["problems"] = Json::array();
    damaged += build.faults.empty() ? 0 : 1;
    for (const StoreFault& fault : build.faults) {
      problems.push_back(describe_fault(fault));
      if (!command.json) print(Tone::bad, "{}  {}  {}", name_of(fault.kind), build.id, describe_fault(fault));
    }
  }
  command.document["faults"] = faults_as_json(check.faults);
  for (const StoreFault& fault : check.faults) command.fall_to(status_problem_found, describe_fault(fault));
  if (!command.json) {
    print("{} checked, {} damaged{}", count_of(check.builds.size(), "build"), damaged,
          check.faults.empty() ? "" : fmt::format("; {} outside any build", count_of(check.faults.size(), "fault")));
  }
  if (damaged != 0) command.fall_to(status_problem_found, "`xinspect store add` mends a build from its original files");
  return command.finish();
}

/// "90d" and the like. A bare number counts days.
u64 parse_age(std::string_view text) {
  constexpr u64 hour = 3600, day = 24 * hour, most = 1'000'000;
  constexpr std::pair<std::string_view, u64> units[] = {
      {"", day}, {"h", hour}, {"d", day}, {"w", 7 * day}, {"y", 365 * day}};
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::optional<u64> count = parse_decimal(text.substr(0, digits));
  for (const auto& [suffix, seconds] : units) {
    if (count && *count <= most && text.substr(digits) == suffix) return *count * seconds;
  }
  fail("--older-than {}: write a number of hours, days, weeks or years, such as 12h, 90d, 8w or 1y", text);
}

int prune(const Arguments& arguments) {
  Command command("prune", "STORE", "xinspect store prune symbols/ --label nightly --older-than 30d --yes");
  PruneRule rule;
  std::string age;
  unsigned keep = 0;
  bool removes = false;
  command.parser.text("--older-than", "AGE", age, "Builds last added longer ago than this, such as 12h, 90d, 8w or 1y");
  command.parser.repeated("--label", "TEXT", rule.labels, "Builds that have this label and no other (repeatable)");
  command.parser.number("--keep", keep, 1, 1'000'000, "All but this many of the newest builds of each name");
  command.parser.flag("-y,--yes", removes, "Remove them; without this they are only shown");
  if (!command.parse(arguments, "The store's folder")) return status_ok;
  if (!command.operands.empty()) fail("store prune takes only the store; `xinspect store remove` takes identities");
  if (!age.empty()) rule.older_than_seconds = parse_age(age);
  if (keep != 0) rule.keep = keep;
  if (age.empty() && keep == 0 && rule.labels.empty()) fail("store prune needs --older-than, --label or --keep");

  const Store store(command.root);
  const std::vector<StoredBuild> builds = removes ? store.prune(rule) : store.prunable(rule);
  u64 size = 0;
  for (const StoredBuild& build : builds) {
    add_to_json(command, build);
    size += build.size;
    if (!command.json) print("{}", describe_build(build));
  }
  command.document["removed"] = removes;
  if (!command.json) {
    print("{} {}, {}{}", removes ? "removed" : "would remove", count_of(builds.size(), "build"), describe_size(size),
          removes || builds.empty() ? "" : "; pass --yes to do so");
  }
  return command.finish();
}

constexpr Subcommand actions[] = {{"add", "File binaries and their debug info by identity, and index them", add},
                                  {"list", "List the builds in a store", list},
                                  {"remove", "Remove builds from a store", remove},
                                  {"prune", "Show or remove the builds of some age, label or count", prune},
                                  {"verify", "Read a store's files, and report any that are damaged", verify}};

std::string_view summary_of_action(std::string_view name) {
  return std::ranges::find(actions, name, &Subcommand::name)->summary;
}

int run(const Arguments& arguments) {
  const std::string name = arguments.empty() ? "" : arguments[0];
  for (const Subcommand& action : actions) {
    if (action.name == name) return action.run({arguments.begin() + 1, arguments.end()});
  }
  if (name != "--help" && name != "-h")
    fail("store: name an action, which is add, list, remove, prune or verify; see `xinspect store --help`");
  print("{}", find_subcommand("store")->summary);
  print("Usage: xinspect store ACTION [OPTIONS] STORE [ARGUMENT...]");
  print("");
  print("Actions, each of which has its own --help:");
  for (const Subcommand& action : actions) print("  {:<9}{}", action.name, action.summary);
  print("");
  print("Example: xinspect store add symbols/ build/server");
  return status_ok;
}

const Registration registration({"store", "Keep each release's symbols, with an index that answers at once", run});

}  // namespace
}  // namespace xinspect::store_command

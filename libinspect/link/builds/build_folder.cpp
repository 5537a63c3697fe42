#include "link/builds/build_folder.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "link/builds/build_tools.h"
#include "link/builds/changed_sources.h"
#include "support/error.h"
#include "support/files.h"
#include "support/mapped_file.h"
#include "support/name_set.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect::link {
namespace {

/// CMake's and Meson's rules are `C_EXECUTABLE_LINKER__app` and `c_LINKER`, and GN's are `link` and `solink`.
bool is_rule_for_links(std::string_view rule) {
  const bool names_linker = rule.find("_LINKER") != rule.npos && rule.find("STATIC_LI") == rule.npos;
  return names_linker || is_among(rule, {"link", "solink", "solink_module"});
}

/// Nothing if no command of the script links. A line of it that does not end with a backslash ends a command.
std::optional<LinkStep> link_in_script(std::string script, bool is_known_to_link) {
  for (size_t end = 0; (end = script.find('\n', end + 1)) != script.npos;) {
    if (script[end - 1] != '\\') script[end] = ';';
  }
  std::vector<ShellCommand> commands = read_shell_line(script);
  if (is_known_to_link && std::ranges::none_of(commands, is_link)) std::ranges::for_each(commands, drop_launcher);
  const auto link = std::ranges::find_if(commands, is_link);
  return link == commands.end() ? std::nullopt : std::optional(step_of(std::move(*link)));
}

LinkStep link_by_unknown_program(std::string_view line) {
  return {.obstacle = fmt::format("its command starts no known compiler driver or linker: {}", line.substr(0, 200))};
}

void fill_in_response_file(const NinjaEdge& edge, LinkStep& step) {
  // The file's name is quoted as `$out` is, where it is made from that.
  const auto reference = std::ranges::find(step.words, "@" + join(split_words(edge.response_file), " "));
  if (edge.response_file.empty() || reference == step.words.end()) return;
  const Words words = split_words(edge.response_text);
  for (size_t& place : step.unexpanded) {
    if (std::cmp_greater(place, reference - step.words.begin())) place += words.size() - 1;
  }
  step.words.insert(step.words.erase(reference), words.begin(), words.end());
}

/// `target_folder` is `app/CMakeFiles/fruit.dir` for the target `fruit`, whose link runs in `app`.
void add_cmake_target(const std::string& target_folder, const TextSource& read, BuildPlan& plan) {
  BuildGraph rules;
  rules.add_make_rules(read(join_path(target_folder, "build.make")));
  // Before 3.20 CMake itself looked for headers, and listed them here.
  ignoring_damage([&] { rules.add_make_rules(read(join_path(target_folder, "depend.make"))); });
  // The target whose rule depends on `link.txt` is the link's output.
  std::string name;
  for (const auto& [target, inputs] : rules.inputs) {
    if (std::ranges::count(inputs, "link.txt", base_name) != 0) name = target;
  }
  const FilePaths inputs = rules.inputs[name];
  plan.graph.inputs.merge(rules.inputs);
  if (name.empty() || name.ends_with(".a") || name.ends_with(".lib")) return;
  plan.graph.inputs[target_folder + "/all"].push_back(name);
  const Lines lines = split_lines(read(join_path(target_folder, "link.txt")));
  LinkStep step = link_in_script(join(lines, ";"), true).value_or(link_by_unknown_program(join(lines, ";")));
  const std::string_view target = base_name(target_folder);
  step.name = name;
  step.aliases = {std::string(target.substr(0, target.rfind(".dir")))};
  step.folder = directory_of(directory_of(target_folder));
  plan.links.push_back({std::move(step), inputs});
}

void find_state(const std::string& folder, PlannedLink& planned) {
  LinkStep& step = planned.step;
  const FileStamp output = FileStamp::of(join_path(folder, step.name));
  for (const std::string& input : planned.inputs) {
    const FileStamp stamp = FileStamp::of(join_path(folder, input));
    if (!stamp) {
      step.state = LinkStep::State::waiting;
      step.evidence = input + " has not been built";
      return;
    }
    if (!output || stamp.modified_nanoseconds > output.modified_nanoseconds) {
      step.state = LinkStep::State::outdated;
      step.evidence = output ? "its output is older than " + input : "its output is missing";
    }
  }
  // A build file that is newer may hold another command than the one that wrote the output.
  const FileStamp plan = FileStamp::of(join_path(folder, "build.ninja"));
  if (step.state == LinkStep::State::linked && output && plan.modified_nanoseconds <= output.modified_nanoseconds) {
    step.current_output = absolute_path(join_path(folder, step.name));
  }
}

/// CMake's Ninja Multi-Config writes a `build-CONFIG.ninja` for each configuration, and `build.ninja` has only one.
FilePaths ninja_files_in(const std::string& folder) {
  FilePaths files;
  for (const std::string& name : names_in(folder)) {
    const bool is_named_so = name.starts_with("build-") && name.ends_with(".ninja");
    if (is_named_so && FileStamp::of(join_path(folder, "CMakeFiles/impl-" + name.substr(6)))) files.push_back(name);
  }
  return files.empty() ? FilePaths{"build.ninja"} : files;
}

void compare_with_files(const std::string& folder, bool is_one_of_several, ChangedSources& sources, BuildPlan& plan) {
  const std::map<std::string_view, std::string> changes = sources.in(plan.graph, plan.file);
  const std::set<std::string_view> defaults = plan.graph.default_targets();
  const bool is_in_use = !is_one_of_several || sources.is_started(plan.graph);
  for (PlannedLink& link : plan.links) {
    find_state(folder, link);
    link.step.is_optional = !is_in_use || !defaults.contains(link.step.name);
    link.inputs.push_back(plan.file);
    const auto stale =
        std::ranges::find_if(link.inputs, [&](const std::string& input) { return changes.contains(input); });
    if (stale != link.inputs.end()) link.step.changed_source = changes.at(*stale);
  }
}

}  // namespace

BuildPlan read_ninja_build(const TextSource& read, const std::string& file) {
  BuildPlan plan{.file = file};
  for (NinjaEdge& edge : read_ninja_file(file, read, plan.graph)) {
    std::optional<LinkStep> step = link_in_script(edge.command, is_rule_for_links(edge.rule));
    if (step) fill_in_response_file(edge, *step);
    // A compilation's `-c` may be in its response file.
    if (step && !is_link({.words = step->words, .unexpanded = step->unexpanded})) continue;
    if (!step && is_rule_for_links(edge.rule)) step = link_by_unknown_program(edge.command);
    if (!step) continue;
    step->name = std::move(edge.output);
    step->aliases = std::move(edge.aliases);
    plan.links.push_back({std::move(*step), std::move(edge.inputs)});
  }
  return plan;
}

BuildPlan read_cmake_makefiles(const TextSource& read) {
  BuildPlan plan{.graph = {.defaults = {"all"}}, .file = "CMakeFiles/Makefile2"};
  std::set<std::string> seen;
  bool lists_sources = false;
  // This lists today's targets, where a search of the folder would also find those that have been removed.
  for (const std::string& word : split_words(read("CMakeFiles/Makefile.cmake"))) {
    lists_sources = word == "set(CMAKE_MAKEFILE_DEPENDS" || (lists_sources && word != ")");
    if (lists_sources) plan.graph.inputs[plan.file].push_back(word);
    if (base_name(word) == "DependInfo.cmake" && seen.insert(word).second)
      add_cmake_target(std::string(directory_of(word)), read, plan);
  }
  plan.graph.add_make_rules(read(plan.file));
  return plan;
}

std::vector<LinkStep> read_build_folder(const std::string& folder) {
  const auto holds = [&](std::string_view name) { return static_cast<bool>(FileStamp::of(join_path(folder, name))); };
  const TextSource read = [&](const std::string& path) { return read_text_file(join_path(folder, path)); };
  if (!holds("build.ninja") && !holds("CMakeFiles/Makefile.cmake")) {
    fail(ReasonCode::not_understood, "{}: it has neither a build.ninja nor CMake's Makefiles; {}", folder,
         advice_for_build_folder(folder));
  }
  std::vector<BuildPlan> plans;
  with_context(folder, [&] {
    if (!holds("build.ninja")) return plans.push_back(read_cmake_makefiles(read));
    for (const std::string& file : ninja_files_in(folder)) plans.push_back(read_ninja_build(read, file));
  });
  ChangedSources sources(folder);
  std::vector<LinkStep> steps;
  std::set<std::string> outputs;
  for (BuildPlan& plan : plans) {
    compare_with_files(folder, plans.size() > 1, sources, plan);
    for (PlannedLink& link : plan.links) {
      if (!outputs.insert(link.step.name).second) continue;
      LinkStep& step = steps.emplace_back(std::move(link.step));
      step.folder = step.folder.empty() ? folder : join_path(folder, step.folder);
    }
  }
  if (steps.empty()) fail(ReasonCode::no_such_part, "{}: the build links no program or shared library", folder);
  return steps;
}

}  // namespace inspect::link

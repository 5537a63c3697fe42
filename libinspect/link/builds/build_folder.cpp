#include "link/builds/build_folder.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "link/builds/build_tools.h"
#include "link/command/driver_options.h"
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

/// The target whose rule in `build.make` depends on `link.txt` is the link's output.
std::optional<PlannedLink> read_link_rule(std::string_view makefile, const CompilationSink& compiled) {
  std::vector<Words> rules;
  for (const std::string& line : split_lines(makefile)) {
    Words words = split_words(line);
    // CMake puts a space before the colon of a one-letter target, which Make on Windows would take for a drive.
    if (words.size() == 3 && words[1] == ":") words = {words[0] + ":", words[2]};
    if (words.size() != 2 || !words[0].ends_with(':')) continue;
    words[0].pop_back();
    if (compiled && is_source_file(words[1])) compiled(words[0], words[1]);
    rules.push_back(std::move(words));
  }
  const auto link = std::ranges::find_if(rules, [](const Words& rule) { return base_name(rule[1]) == "link.txt"; });
  if (link == rules.end()) return std::nullopt;
  PlannedLink planned{{.name = link->front()}};
  for (const Words& rule : rules) {
    if (rule[0] == planned.step.name) planned.inputs.push_back(rule[1]);
  }
  return planned;
}

/// `target_folder` is `app/CMakeFiles/fruit.dir` for the target `fruit`, whose link runs in `app`.
std::optional<PlannedLink> read_cmake_target(std::string_view target_folder, const TextSource& read,
                                             const CompilationSink& compiled) {
  std::optional<PlannedLink> planned = read_link_rule(read(join_path(target_folder, "build.make")), compiled);
  if (!planned) return std::nullopt;
  const std::string name = planned->step.name;
  if (name.ends_with(".a") || name.ends_with(".lib")) return std::nullopt;
  const Lines lines = split_lines(read(join_path(target_folder, "link.txt")));
  LinkStep& step = planned->step =
      link_in_script(join(lines, ";"), true).value_or(link_by_unknown_program(join(lines, ";")));
  const std::string_view target = base_name(target_folder);
  step.name = name;
  step.aliases = {std::string(target.substr(0, target.rfind(".dir")))};
  step.folder = directory_of(directory_of(target_folder));
  return planned;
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
std::vector<PlannedLink> links_of_all_configurations(const std::string& folder, const TextSource& read,
                                                     const CompilationSink& compiled) {
  std::set<std::string> files;
  for (const std::string& name : names_in(folder)) {
    const bool is_named_so = name.starts_with("build-") && name.ends_with(".ninja");
    if (is_named_so && FileStamp::of(join_path(folder, "CMakeFiles/impl-" + name.substr(6)))) files.insert(name);
  }
  if (files.empty()) return links_in_ninja_build(read, compiled);
  std::vector<PlannedLink> links;
  std::set<std::string> outputs;
  for (const std::string& file : files) {
    for (PlannedLink& link : links_in_ninja_build(read, compiled, file)) {
      if (outputs.insert(link.step.name).second) links.push_back(std::move(link));
    }
  }
  return links;
}

}  // namespace

std::vector<PlannedLink> links_in_ninja_build(const TextSource& read, const CompilationSink& compiled,
                                              const std::string& file) {
  std::vector<PlannedLink> links;
  for (NinjaEdge& edge : read_ninja_file(file, read, compiled)) {
    std::optional<LinkStep> step = link_in_script(edge.command, is_rule_for_links(edge.rule));
    if (step) fill_in_response_file(edge, *step);
    // A compilation's `-c` may be in its response file.
    if (step && !is_link({.words = step->words, .unexpanded = step->unexpanded})) continue;
    if (!step && is_rule_for_links(edge.rule)) step = link_by_unknown_program(edge.command);
    if (!step) continue;
    step->name = std::move(edge.output);
    step->aliases = std::move(edge.aliases);
    links.push_back({std::move(*step), std::move(edge.inputs)});
  }
  return links;
}

std::vector<PlannedLink> links_in_cmake_makefiles(const TextSource& read, const CompilationSink& compiled) {
  std::vector<PlannedLink> links;
  std::set<std::string> seen;
  // This lists today's targets, where a search of the folder would also find those that have been removed.
  for (const std::string& word : split_words(read("CMakeFiles/Makefile.cmake"))) {
    if (base_name(word) != "DependInfo.cmake" || !seen.insert(word).second) continue;
    if (auto planned = read_cmake_target(directory_of(word), read, compiled)) links.push_back(std::move(*planned));
  }
  return links;
}

std::vector<LinkStep> read_build_folder(const std::string& folder) {
  const auto holds = [&](std::string_view name) { return static_cast<bool>(FileStamp::of(join_path(folder, name))); };
  const TextSource read = [&](const std::string& path) { return read_text_file(join_path(folder, path)); };
  if (!holds("build.ninja") && !holds("CMakeFiles/Makefile.cmake")) {
    fail(ReasonCode::not_understood, "{}: it has neither a build.ninja nor CMake's Makefiles; {}", folder,
         advice_for_build_folder(folder));
  }
  std::string changed_source;
  const CompilationSink compiled = [&](const std::string& object, const std::string& source) {
    const FileStamp written = changed_source.empty() ? FileStamp::of(join_path(folder, object)) : FileStamp();
    if (written && FileStamp::of(join_path(folder, source)).modified_nanoseconds > written.modified_nanoseconds)
      changed_source = source;
  };
  std::vector<PlannedLink> links = with_context(folder, [&] {
    return holds("build.ninja") ? links_of_all_configurations(folder, read, compiled)
                                : links_in_cmake_makefiles(read, compiled);
  });
  if (links.empty()) fail(ReasonCode::no_such_part, "{}: the build links no program or shared library", folder);
  std::vector<LinkStep> steps;
  for (PlannedLink& planned : links) {
    find_state(folder, planned);
    LinkStep& step = steps.emplace_back(std::move(planned.step));
    step.changed_source = changed_source;
    step.folder = step.folder.empty() ? folder : join_path(folder, step.folder);
  }
  return steps;
}

}  // namespace inspect::link

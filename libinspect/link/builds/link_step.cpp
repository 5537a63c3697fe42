#include "link/builds/link_step.h"

#include <algorithm>

#include "link/builds/build_tools.h"
#include "link/builds/substitutions.h"
#include "link/command/driver_options.h"
#include "link/command/programs.h"
#include "support/error.h"
#include "support/files.h"
#include "support/name_set.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect::link {
namespace {

bool has_extension(std::string_view word, std::initializer_list<NamePattern> extensions) {
  const size_t dot = word.rfind('.');
  return !word.starts_with('-') && dot != word.npos && is_among(word.substr(dot + 1), extensions);
}

bool names_link_input(std::string_view word) {
  return has_extension(word, {"o", "obj", "lo", "a", "lib", "rlib", "bc"}) ||
         is_among(word, {starting("@"), "-filelist", starting("-Wl,@")});
}

std::string obstacle_in(const ShellCommand& command) {
  for (const std::string& word : command.words) {
    if (word.ends_with(" object files omitted>") || word.starts_with("<sysroot>")) {
      return fmt::format("rustc has left arguments out of this command; {}", rust_advice);
    }
    if (word == "(remaining")
      return "Bazel has left arguments out of this command; build again with --verbose_failures";
  }
  return "";
}

/// rustc writes `symbols.o` and the crate's own objects for one link, and deletes them even if it fails.
void check_rust_objects(const LinkStep& step) {
  for (const std::string& word : step.words) {
    const bool is_temporary =
        word.ends_with(".rcgu.o") || (base_name(word) == "symbols.o" && word.find("rustc") != word.npos);
    if (is_temporary && !path_exists(join_path(step.folder, word))) {
      fail(ReasonCode::unreadable_file, "rustc has deleted {}; {}, and use the command that it prints then", word,
           rust_advice);
    }
  }
}

/// Bazel deletes BASE/sandbox/KIND/N/execroot/NAME after each action. BASE/execroot/NAME has the same inputs.
std::string outside_sandbox(const std::string& folder) {
  const size_t root = folder.rfind("/execroot/");
  const size_t sandbox = folder.rfind("/sandbox/", root);
  if (root == folder.npos || sandbox == folder.npos || path_exists(folder)) return folder;
  return folder.substr(0, sandbox) + folder.substr(root);
}

std::vector<ShellCommand> commands_in(const Words& printed) {
  return printed.size() == 1 ? read_shell_line(printed[0]) : read_shell_words(printed);
}

bool starts_driver_or_linker(const ShellCommand& command) {
  return is_driver(command.words[0]) || is_linker(command.words[0]);
}

std::string list_of_names(const std::vector<const LinkStep*>& steps) {
  constexpr size_t most_listed = 10;
  Names names;
  for (size_t index = 0; index < std::min(steps.size(), most_listed); ++index) names.push_back(steps[index]->name);
  if (steps.size() > most_listed) names.push_back(fmt::format("and {} more", steps.size() - most_listed));
  return join(names, ", ");
}

}  // namespace

Words LinkStep::command() const {
  Words all = settings;
  all.insert(all.end(), words.begin(), words.end());
  return all;
}

std::string LinkStep::command_line() const {
  Words quoted;
  if (!folder.empty()) quoted = {"cd", shell_quote(folder), "&&"};
  for (const std::string& setting : settings) {
    const size_t value = setting.find('=') + 1;
    quoted.push_back(setting.substr(0, value) + shell_quote(setting.substr(value)));
  }
  for (const std::string& word : words) quoted.push_back(shell_quote(word));
  return join(quoted, " ");
}

bool is_link_command(const Words& words) {
  // In French a linker's message has a space before its colon.
  if (!is_known_program(words[0]) || (words.size() > 1 && words[1] == ":")) return false;
  bool has_inputs = false;
  for (size_t index = 1; index < words.size(); ++index) {
    const std::string& word = words[index];
    const bool is_for_driver = !is_linker(words[0]) && words[index - 1] != "-Xlinker";
    if (is_for_driver && is_among(word, {"-c", "/c", "-S", "-E", "-M", "-MM", "-fsyntax-only", "--precompile",
                                         "--analyze", starting("-cc1")}))
      return false;
    has_inputs |= words[index - 1] != "-o" && (names_link_input(word) || is_source_file(word));
  }
  return has_inputs;
}

bool is_link(const ShellCommand& command) {
  if (command.unexpanded.empty() || !is_known_program(command.words[0])) return is_link_command(command.words);
  Words words = command.words;
  words.emplace_back("substituted.o");
  return is_link_command(words);
}

void drop_launcher(ShellCommand& command) {
  const auto program = std::ranges::find_if(
      command.words, [](const std::string& word) { return !word.starts_with('-') && is_known_program(word); });
  if (program == command.words.end() || is_among(command.words[0], {"echo", "printf", "rm"})) return;
  const auto length = static_cast<size_t>(program - command.words.begin());
  command.words.erase(command.words.begin(), program);
  std::erase_if(command.unexpanded, [&](size_t place) { return place < length; });
  for (size_t& place : command.unexpanded) place -= length;
}

LinkStep step_of(ShellCommand command) {
  LinkStep step{.name = output_named_in(command.words), .obstacle = obstacle_in(command)};
  if (step.name.empty()) step.name = "a.out";
  step.folder = outside_sandbox(command.folder);
  step.settings = std::move(command.settings);
  step.words = std::move(command.words);
  step.unexpanded = std::move(command.unexpanded);
  return step;
}

LinkStep step_from_command(const Words& printed) {
  std::vector<ShellCommand> commands = commands_in(printed);
  std::erase_if(commands, [](const ShellCommand& command) { return command.words[0] == "cd"; });
  if (commands.empty()) fail("no link command was given");
  auto link = std::ranges::find_if(commands, is_link);
  if (link == commands.end()) link = std::ranges::find_if(commands, starts_driver_or_linker);
  if (link != commands.end()) return with_substitutions(step_of(std::move(*link)));
  if (const std::string advice = advice_for_build_command(commands[0].words); !advice.empty()) {
    fail(ReasonCode::not_understood, "this starts a build tool, and none is run; {}", advice);
  }
  // The first command is refused by name when it is planned.
  return step_of(std::move(commands[0]));
}

bool starts_link_command(const Words& printed) {
  return std::ranges::any_of(commands_in(printed), [](const ShellCommand& command) {
    // A library's name can look like a driver's, as `libc++.a` does.
    const bool is_library = names_link_input(command.words[0]) || has_extension(command.words[0], {"so", "dylib"});
    return command.words.size() > 1 && starts_driver_or_linker(command) && !is_library;
  });
}

LinkStep step_named(const std::vector<LinkStep>& steps, const std::string& target) {
  std::vector<const LinkStep*> all;
  std::vector<const LinkStep*> exact;
  std::vector<const LinkStep*> by_base_name;
  for (const LinkStep& step : steps) {
    all.push_back(&step);
    if (step.name == target || std::ranges::count(step.aliases, target) != 0) exact.push_back(&step);
    if (base_name(step.name) == base_name(target)) by_base_name.push_back(&step);
  }
  const std::vector<const LinkStep*>& matches = exact.empty() ? by_base_name : exact;
  if (matches.empty()) fail(ReasonCode::no_such_part, "no link makes {}; there are {}", target, list_of_names(all));
  if (matches.size() > 1) fail("several links make {}: {}", target, list_of_names(matches));
  return *matches[0];
}

void check_examinable(const LinkStep& step) {
  if (!step.obstacle.empty()) fail("{}", step.obstacle);
  check_rust_objects(step);
}

std::string option_that_runs_code(const LinkStep& step) {
  Words words;
  for (std::string word : expand_response_files(step.words, read_text_file)) {
    if (!word.starts_with("-Wl,")) {
      words.push_back(std::move(word));
      continue;
    }
    std::ranges::replace(word, ',', '\n');
    for (std::string& part : split_lines(word)) words.push_back(std::move(part));
  }
  for (const std::string& word : expand_response_files(words, read_text_file)) {
    const std::string_view name = std::string_view(word).substr(std::min(word.find_first_not_of('-'), word.size()));
    const bool loads_code =
        is_among(name, {"wrapper", "plugin", starting("plugin="), starting("fplugin"), starting("fpass-plugin"), "load",
                        starting("load="), starting("load-pass"), "lto_library", starting("error-handling-script"),
                        starting("thinlto-distributor"), starting("fthinlto-distr")});
    if (word.starts_with('-') && loads_code) return word;
  }
  return "";
}

}  // namespace inspect::link

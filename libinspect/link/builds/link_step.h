// One link of a build, whether a user typed it or it was found in a build folder, a log or an archive.
#pragma once

#include "link/builds/shell_line.h"

namespace inspect::link {

struct LinkStep {
  enum class State {
    /// Nothing suggests that it failed.
    linked,
    /// A log says that it failed.
    failed,
    /// Its inputs are there, and its output is missing or older than they are. That is all that a failed link leaves.
    outdated,
    /// Some input has yet to be built.
    waiting,
  };

  /// Its output, and the other names that the build has for it.
  std::string name;
  Names aliases;
  /// Where it runs. Empty for the current folder.
  std::string folder;
  Settings settings;
  Words words;
  /// As in ShellCommand.
  std::vector<size_t> unexpanded;
  State state = State::linked;
  /// What shows its state: the linker's message, or the file that is missing.
  std::string evidence;
  /// For a link that failed: what the log has of its messages.
  Lines messages;
  /// For a link of a build folder: its output, if nothing that it depends on has changed since that was written.
  std::string current_output;
  /// For a link of a build folder: a file that has changed since the link's inputs were made from it, if there is one.
  std::string changed_source;
  /// The build makes it only on request, or it is of a configuration that was never built.
  bool is_optional = false;
  /// Why it cannot be examined. Empty if it can.
  std::string obstacle;

  /// The settings and then the words, as plan_invocation() takes them.
  Words command() const;
  /// As it would be typed.
  std::string command_line() const;
};

/// Whether a known driver or linker is asked to link, rather than to compile or to print something.
bool is_link_command(const Words& words);

/// As is_link_command(), for a command that may also get all its inputs from a substitution.
bool is_link(const ShellCommand& command);

/// For a command that is known to link: takes off a launcher of any name, as CMake lets a project put before it.
void drop_launcher(ShellCommand& command);

LinkStep step_of(ShellCommand command);

/// The link in a line that the user gave, as one word or as several.
LinkStep step_from_command(const Words& printed);

/// Whether the words that the user gave are a command, and not a list of files.
bool starts_link_command(const Words& printed);

/// The step that `target` names, by its output, its output's base name or an alias. Throws unless there is just one.
LinkStep step_named(const std::vector<LinkStep>& steps, const std::string& target);

/// Throws if the step cannot be examined.
void check_examinable(const LinkStep& step);

/// The first option that would make the link load a plugin or start another program. Empty if there is none.
/// Response files are read, so call this in the step's folder.
std::string option_that_runs_code(const LinkStep& step);

}  // namespace inspect::link

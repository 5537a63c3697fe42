// From a command as a build printed it to the linker that it would run. Nothing here links.
#pragma once

#include "link/command/linker.h"
#include "link/command/options.h"

namespace inspect::link {

/// A command with its response files expanded.
struct Command {
  /// "NAME=value".
  Settings settings;
  Words words;
  /// Whether the program is a compiler driver rather than a linker.
  bool is_driver = false;
  /// It comes from a log or an archive, so it may start only programs on the user's PATH, with allowed options.
  bool is_foreign = false;
  /// It is a step of a build, which may make its outputs' folders first.
  bool is_of_build = false;

  /// A variable of the environment that it runs in. Empty if that is not set.
  std::string setting(const std::string& name) const;
};

/// `words` may start with settings. link/builds takes off whatever else a build puts around a command.
Command read_command(const Words& words);

/// `linker_words` as they are appended to the command: wrapped in `-Wl,` for a driver, or after clang-cl's `/link`.
Words spell_for(const Command& command, const Words& linker_words);

/// The linker's own command. GCC's starts with collect2, which needs the settings.
Command linker_command(const Command& command);

/// In the syntax of GNU ld, ld64 or link.exe, whichever the command has.
Options parse_options(const Command& linker_command);

struct Invocation {
  Command command;
  Linker linker;
  Options options;
  /// GNU ld's built-in script, if the linker is there to be asked.
  std::string default_script;
  /// The linker that is modelled is the one that this command would run here, and it may be started.
  bool is_linker_installed = false;
  /// It is installed, and its banner is none that the model knows.
  bool is_linker_unknown = false;
  /// The linker that the user's own command names, if that cannot be started here.
  std::string absent_linker;
};

/// Asks the driver for the linker's command, and the linker for its version unless `modelled` names one. A linker that
/// is not installed, or may not be started, is modelled by its name.
Invocation plan_invocation(Command command, const std::optional<Linker>& modelled);
Invocation plan_invocation(const Words& printed, const std::optional<Linker>& modelled);

}  // namespace inspect::link

// A build prints lines that were written for a shell. They are taken apart here, and no shell ever sees them.
#pragma once

#include "link/text_lists.h"

namespace inspect::link {

/// One program that a line runs, without redirections and without wrappers such as `env` and `ccache`.
struct ShellCommand {
  /// Where the line's `cd` commands have led. Empty if it has none so far.
  std::string folder;
  /// "NAME=value".
  Settings settings;
  /// Never empty.
  Words words;
  /// The places in `words` of those that a shell would expand, such as `$(pkg-config --libs z)` and `*.o`.
  std::vector<size_t> unexpanded;
};

/// Understands quotes, `&&`, `||`, `;`, `|` and brackets.
std::vector<ShellCommand> read_shell_line(std::string_view line);

/// The same for a line that the user's shell has split already, so that an operator is a word of its own.
std::vector<ShellCommand> read_shell_words(const Words& words);

}  // namespace inspect::link

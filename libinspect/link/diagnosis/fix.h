#pragma once

#include <map>

#include "support/words.h"

namespace inspect::link {

struct Fix {
  std::string text;
  /// Words to append to the command. Empty if the source, a script or the order of the command must change.
  Words link_flags;
  /// The real linker ran with the fix, and its effect was measured.
  bool is_verified = false;
  /// It marks entries `retain`, which older compilers ignore.
  bool relies_on_retain = false;
};

/// A change with which the real linker is run again. The user's files stay as they are.
struct Trial {
  /// Words to append to the command, as spell_for() gives them.
  Words flags;
  /// Other contents for scripts and archives, by the path under which the link finds each.
  std::map<std::string, std::string> files;

  bool operator==(const Trial&) const = default;
};

}  // namespace inspect::link

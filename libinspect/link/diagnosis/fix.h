#pragma once

#include <map>
#include <optional>

#include "link/diagnosis/change.h"
#include "link/text_lists.h"
#include "support/bytes.h"

namespace inspect::link {

/// One change to a source, a script, a build or the order of a command.
struct Edit {
  Edit(Change change, Names subjects, std::string object = {}, std::string place = {})
      : change(change), subjects(std::move(subjects)), object(std::move(object)), place(std::move(place)) {}
  Edit(Change change, std::string_view subject = {}, std::string_view object = {}, std::string_view place = {})
      : Edit(change, subject.empty() ? Names() : Names{std::string(subject)}, std::string(object), std::string(place)) {
  }

  Change change;
  /// What is to change: symbols, files, sections or a script's rule. Empty where a log does not say.
  Names subjects;
  /// A second symbol or file, or the code to write.
  std::string object;
  /// A file, or a line of a script.
  std::string place;
  /// For Change::shrink. 0 if the linker does not say.
  u64 bytes = 0;
  /// It is shown for one entry, and is needed for the others too.
  bool is_for_each_entry = false;
  /// What it adds must come first in the image.
  bool comes_first = false;
};

using Edits = std::vector<Edit>;

/// What is wrong with a fix that lets a link through and leaves its fault in the program.
enum class Drawback { none, left_to_loader, first_copy_wins };

struct Fix {
  Edits edits;
  /// Words to append to the command, along with the edits.
  Words flags;
  Drawback drawback = Drawback::none;
  /// It cures its own failure, and the link then fails on this symbol, or on something else if that is empty.
  std::optional<std::string> next_failure;
  /// The real linker ran with the fix, and its effect was measured.
  bool is_verified = false;
  /// It marks entries `retain`, which older compilers ignore.
  bool relies_on_retain = false;

  bool is_only_flags() const { return edits.empty() && !flags.empty() && !next_failure; }
};

inline Fix fix_by(Edit edit) { return {.edits = {std::move(edit)}}; }

/// A fix with which the real linker ran, and which is not offered.
struct FailedFix {
  enum class Effect { none, saves_too_little, entries_still_lost, link_fails };

  Fix fix;
  Effect effect = Effect::none;
  u64 saved_bytes = 0;
  /// The linker's words, if the link fails with it.
  std::string message;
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

// What is wrong with the output of a link that succeeds. These are facts; the program words them.
#pragma once

#include <optional>

#include "link/diagnosis/fix.h"
#include "support/bytes.h"

namespace inspect::link {

/// The comments say what ImageFinding's `symbol` and `other` are.
enum class ImageFault {
  /// The entry point, and a defined symbol with nearly its name.
  entry_undefined,
  /// The script has no ENTRY, so GNU ld collects `_start`.
  entry_not_named,
  /// The entry point. `place` is the rule.
  entry_discarded,
  /// No code stays, for none of those reasons.
  empty_image,
  /// The section that the script expects, and an input's section that may be the table.
  vectors_missing,
  /// The same, and the variable that held the table, if that is known.
  vectors_dropped_by_lto,
  /// The table's section, and the section that comes before it.
  vectors_misplaced,
  /// The weak default, and the function that was meant to replace it.
  handler_mangled,
  handler_static,
  handler_misspelt,
  handler_weak,
  /// The label to which a vector leads.
  vector_not_thumb,
  /// The output section, and the first constructor in it.
  constructors_never_run,
  /// The section that a probe's note refers to.
  probe_base_collected,
  /// The function, and what calls it through `__imp_`.
  local_import_collected,
  /// The directory's symbol, and a thread-local variable.
  tls_directory_missing,
  /// The function, and the label after which its code is lost.
  function_cut,
  /// The output section, and what was in it.
  section_emptied,
  /// The name, and the function that looks it up.
  looked_up_name_removed,
};

/// As JSON spells it.
std::string_view name_of(ImageFault fault);

struct ImageFinding {
  ImageFault fault = ImageFault::empty_image;
  /// Otherwise it is a note.
  bool is_problem = false;
  /// Symbols are as the source spells them.
  std::string symbol;
  std::string other;
  /// The input that has `other`, or else `symbol`. Empty if none does.
  std::string file;
  /// The line of a script that bears on it, if any.
  std::string place;
  /// Where the real linker put a vector table.
  std::optional<u64> address;
  /// The image has no code at all.
  bool leaves_no_code = false;
  std::vector<Fix> fixes;
};

}  // namespace inspect::link

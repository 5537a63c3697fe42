// What a report on a failure or a table adds to its cause. The program words each.
#pragma once

#include <string>

namespace inspect::link {

struct Note {
  enum class Kind {
    unread_gcc_bitcode,
    key_function_needs_debug_info,
    input_passed_over,
    table_gap,
    near_section,
    entries_dropped_unnamed,
    entries_in_bitcode_members,
    old_rust,
    retain_ignored,
    retain_needs_compiler,
    constructors_unread,
    library_has_table,
    bounds_are_assigned,
    dead_strip_ignores_bounds,
    switch_ignores_bounds,
    linker_ignores_bounds,
    switch_is_given,
  };

  Kind kind = Kind::table_gap;
  /// For a gap, what the model could not follow; for an input that is passed over, the linker's words.
  std::string file;
  /// For `near_section`: the name that the file has, and the table's.
  std::string section;
  std::string table;
};

}  // namespace inspect::link

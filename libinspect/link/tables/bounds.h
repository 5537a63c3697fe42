// The symbols that a linker makes for the two ends of a section.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "inspect/types.h"

namespace inspect::link {

struct BoundName {
  /// `SEGMENT,section` in Mach-O, or just `SEGMENT`.
  std::string section;
  bool is_start = false;
  bool is_segment = false;
};

/// `__start_meta`, `section$end$__DATA$__meta` or `segment$start$__DATA`; nothing for any other symbol.
std::optional<BoundName> parse_bound(std::string_view symbol, Format format);

/// Which end of something a name says that it is.
enum class Side { neither, start, end };

struct SidedName {
  Side side = Side::neither;
  /// The other words of the name, in lower case. The two ends of one thing share it.
  std::string stem;
};

/// Goes by words such as `begin` and `stop`, as in `_cmd_list_start`, `.init.end` and `__HeapLimit`.
SidedName parse_side(std::string_view name);

/// Letters, digits and underscores. A C identifier also does not start with a digit.
bool is_identifier(std::string_view name, bool may_start_with_digit = false);

/// Whether compilers and linkers use this section for their own ends, in any format.
bool is_compilers_section(std::string_view name);

/// With no leading dot, and `_` for each other character that an identifier cannot have, as mold's `--start-stop` does.
std::string as_identifier(std::string_view name);

/// `foo` for `_Z3fooi` or `_ZL3fooi`: the name of a C++ function outside any class or namespace. Otherwise empty.
std::string_view unscoped_function_name(std::string_view symbol);

/// Whether one name could be the other mistyped: in letter case, in underscores at the ends, or by a slip or two.
bool is_near(std::string_view first, std::string_view second);

}  // namespace inspect::link

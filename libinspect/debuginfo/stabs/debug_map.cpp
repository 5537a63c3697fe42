#include "debuginfo/stabs/debug_map.h"

#include "support/path.h"

namespace inspect::stabs {
namespace {

/// Splits `lib.a(x.o)`. Folders and members may have parentheses of their own, so the last one's partner is sought.
MapObject named_object(std::string_view name) {
  int depth = 0;
  for (size_t index = name.ends_with(')') ? name.size() : 0; index-- > 1;) {
    depth += int{name[index] == ')'} - int{name[index] == '('};
    if (depth == 0) return {.path = name.substr(0, index), .member = name.substr(index + 1, name.size() - index - 2)};
  }
  return {.path = name};
}

}  // namespace

std::string MapObject::source() const { return join_path(source_name.directory, source_name.file); }

void DebugMap::reserve(size_t objects) {
  objects_.reserve(objects);
  outlines_.reserve(objects);
}

void DebugMap::add_heading(Stab stab) {
  if (stab.type == n::so) {
    source_.add(stab.name());
    in_object_ = false;
  } else if (stab.names_dwarf_object()) {
    open_object(named_object(stab.name()));
    objects_.back().timestamp = stab.value;
  } else if (stab.type == n::lib) {
    library_ = stab.name();
    in_object_ = in_object_ && outlines_.back().count == 0;
    if (in_object_) objects_.back().library = library_;
  } else {
    swift_modules_.push_back({.path = stab.name(), .timestamp = stab.value});
  }
}

void DebugMap::open_object(MapObject object) {
  object.library = library_;
  object.source_name = source_;
  objects_.push_back(std::move(object));
  outlines_.emplace_back();
  in_object_ = true;
}

}  // namespace inspect::stabs

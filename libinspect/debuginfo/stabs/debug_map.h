// Apple's linkers leave DWARF in the object files, and write stabs that say where each object's symbols went.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "debuginfo/stabs/stab.h"

namespace inspect::stabs {

struct MapSymbol {
  std::string_view name_onwards;
  /// In the linked image. ld64 gives none for a global variable, which has to be looked up by name.
  std::optional<u64> address;
  /// 0 for variables, and for the second name of a function.
  u64 size = 0;
  bool is_function = false;

  /// As the linker spells it.
  std::string_view name() const { return until_nul(name_onwards); }
};

/// An N_OSO or N_AST entry.
struct MapObject {
  /// The object, or its archive.
  std::string_view path;
  std::string_view member;
  /// From N_LIB: the install name of the mergeable library that brought the object, or empty.
  std::string_view library;
  SourceName source_name;
  /// Seconds since 1970; 0 if the linker recorded none.
  u64 timestamp = 0;
  /// Its functions are between N_BNSYM and N_ENSYM, as Apple's linkers write them and lld does not.
  bool has_blocks = false;
  std::vector<MapSymbol> symbols;

  /// The source file's path, or empty.
  std::string source() const;
};

/// What is known of an object's symbols before they are read.
struct SymbolsOutline {
  /// The stabs for add_symbol(), by their numbers.
  u64 first_stab = 0;
  u64 end_stab = 0;
  /// It has no more symbols than this.
  u64 count = 0;
  /// No function of the object starts outside these.
  u64 lowest_function = ~u64{0};
  u64 highest_function = 0;
};

class DebugMap {
 public:
  /// Takes each stab of a Mach-O file, in order.
  void add(const Stab& stab) {
    if (is_for_open_object(stab)) add_symbol(objects_.size() - 1, stab);
  }

  /// As add(), but leaves the symbols for add_symbol(), since a lookup needs those of one object among thousands.
  [[gnu::always_inline]] void add_to_outline(const Stab& stab, u64 number) {
    if (!is_for_open_object(stab)) return;
    SymbolsOutline& outline = outlines_.back();
    if (outline.end_stab == 0) outline.first_stab = number;
    outline.end_stab = number + 1;
    if (stab.type != n::fun || !may_open_function(stab)) return;
    outline.lowest_function = std::min(outline.lowest_function, stab.value);
    outline.highest_function = std::max(outline.highest_function, stab.value);
  }

  /// Takes each of the object's stabs, in order. Threads may do this for different objects at once.
  [[gnu::always_inline]] void add_symbol(size_t object, const Stab& stab) {
    std::vector<MapSymbol>& symbols = objects_[object].symbols;
    if (!stab.has_name()) {
      // N_ENSYM holds the size only with some versions of ld64, whereas the closing N_FUN always does.
      if (stab.type == n::fun && !symbols.empty() && symbols.back().is_function) symbols.back().size = stab.value;
    } else if (starts_symbol(stab)) {
      if (symbols.empty()) symbols.reserve(outlines_[object].count);
      MapSymbol& symbol = symbols.emplace_back();
      symbol.name_onwards = stab.name_onwards;
      if (stab.type != n::gsym || stab.other != 0 || stab.value != 0) symbol.address = stab.value;
      symbol.is_function = stab.type == n::fun;
    }
  }

  void reserve(size_t objects);

  const std::vector<MapObject>& objects() const { return objects_; }
  /// One for each object. Only add_to_outline() fills in all of it.
  const std::vector<SymbolsOutline>& outlines() const { return outlines_; }
  const std::vector<MapObject>& swift_modules() const { return swift_modules_; }

 private:
  static bool starts_symbol(const Stab& stab) {
    return stab.type == n::fun || stab.type == n::gsym || stab.is_static_variable();
  }

  /// For an N_FUN. The one that closes a function has no section, which spares the others a read of the string table.
  static bool may_open_function(const Stab& stab) { return stab.other != 0 || stab.has_name(); }

  /// Acts on a stab that starts or ends an object. Returns whether it is one that may describe a symbol of the last.
  [[gnu::always_inline]] bool is_for_open_object(const Stab& stab) {
    if (stab.type == n::fun && in_object_) [[likely]] {
      outlines_.back().count += may_open_function(stab) ? 1 : 0;
      return true;
    }
    if (stab.type == n::so || stab.names_dwarf_object() || stab.type == n::lib || stab.type == n::ast) {
      // A new stab, so that the caller's can stay in registers.
      add_heading(
          {.name_onwards = stab.name_onwards, .value = stab.value, .description = stab.description, .type = stab.type});
      return false;
    }
    // A library's symbols need no N_OSO, since its dSYM describes them.
    if (!in_object_ && !library_.empty() && starts_symbol(stab)) open_object({.path = library_});
    if (!in_object_) return false;
    if (stab.type == n::bnsym) objects_.back().has_blocks = true;
    if (starts_symbol(stab) && stab.has_name()) ++outlines_.back().count;
    return true;
  }

  void add_heading(Stab stab);
  void open_object(MapObject object);

  std::vector<MapObject> objects_;
  std::vector<SymbolsOutline> outlines_;
  std::vector<MapObject> swift_modules_;
  SourceName source_;
  /// As in dsymutil, it holds until the next N_LIB.
  std::string_view library_;
  bool in_object_ = false;
};

}  // namespace inspect::stabs

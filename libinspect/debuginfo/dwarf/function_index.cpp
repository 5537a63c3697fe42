#include "debuginfo/dwarf/function_index.h"

#include "debuginfo/dwarf/definitions.h"
#include "debuginfo/dwarf/entry_walk.h"
#include "debuginfo/dwarf/ranges.h"

namespace inspect::dwarf {
namespace {

/// g++ only declares a function in its namespace, and defines it at the top level. Its LTO units do otherwise.
bool defines_outside_namespaces(const Unit& unit) { return is_produced_by(unit, "GNU C++"); }

/// Some compilers align the next unit with a few zeros. Zig's linker leaves room for a unit to grow in place. From any
/// other, a long run of zeros is a page that was lost.
u64 most_padding_of(const Unit& unit) { return is_produced_by(unit, "zig ") ? ~u64{0} : 16; }

bool is_type_with_members(u16 code) {
  return code == tag::structure_type || code == tag::class_type || code == tag::union_type ||
         code == tag::enumeration_type || code == tag::subroutine_type;
}

/// A call inlined into a function holds copies of another's entries, and never a definition.
bool never_holds_functions(u16 code) {
  return code == tag::inlined_subroutine || code == tag::call_site || code == tag::gnu_call_site ||
         code == tag::enumeration_type;
}

class IndexBuilder {
 public:
  IndexBuilder(const Unit& unit, Thoroughness thoroughness, const ImageContext& image)
      : unit_(unit), image_(image), thoroughness_(thoroughness) {}

  void walk() {
    EntryWalk walk(unit_, unit_.entries());
    for (i64 depth = 0; !walk.at_end();) {
      walk.prefetch();
      const u64 offset = walk.offset();
      const Abbreviation* entry = walk.next();
      if (entry == nullptr) {
        --depth;
      } else {
        if (entry->has_code && entry->tag == tag::subprogram) {
          add(offset, walk.read_code(*entry));
        } else {
          walk.skip_attributes(*entry);
        }
        if (entry->has_children && !jump_over_children(walk, *entry, depth)) ++depth;
      }
      if (depth <= 0) break;
    }
    if (walk.is_at_padding(most_padding_of(unit_))) return;
    index.ends_early = true;
    fail(".debug_info: the unit at {:#x} is damaged: its tree ends {} bytes before it does", unit_.header().offset,
         unit_.header().end - walk.offset());
  }

  FunctionIndex index;
  std::vector<RangeIndex<u32>::Entry> entries;

 private:
  [[gnu::always_inline]] bool is_left_for_later(u16 code, i64 depth) const {
    if (thoroughness_ == Thoroughness::everything) return false;
    if (code == tag::namespace_entry) return skips_namespaces_;
    if (thoroughness_ == Thoroughness::inside_functions) return depth == 1 && is_type_with_members(code);
    return code == tag::subprogram || is_type_with_members(code);
  }

  [[gnu::always_inline]] bool jump_over_children(EntryWalk& walk, const Abbreviation& entry, i64 depth) {
    if (entry.sibling_from_end == 0) return false;
    if (never_holds_functions(entry.tag)) return walk.jump_to_sibling(entry);
    if (!is_left_for_later(entry.tag, depth)) return false;
    const bool has_jumped = walk.jump_to_sibling(entry);
    index.is_partial |= has_jumped;
    return has_jumped;
  }

  void add(u64 offset, const CodeAttributes& code) {
    // Entries may share one long range list, so the bytes of a file do not bound the ranges.
    constexpr size_t most_ranges = 1 << 24;
    if (entries.size() > most_ranges) fail("a unit's functions have over {} ranges", most_ranges);
    read_ranges(unit_, code, ranges_);
    std::erase_if(ranges_, [&](const CodeRange& piece) { return !image_.is_loaded(piece.anchor); });
    if (ranges_.empty()) return;
    for (const CodeRange& piece : ranges_) entries.push_back({piece.range, static_cast<u32>(index.functions.size())});
    index.functions.push_back({.entry = offset, .start = ranges_.front().range.begin});
  }

  const Unit& unit_;
  const ImageContext& image_;
  const Thoroughness thoroughness_;
  const bool skips_namespaces_ = defines_outside_namespaces(unit_);
  std::vector<CodeRange> ranges_;
};

}  // namespace

FunctionIndex read_function_index(const Unit& unit, Thoroughness thoroughness, const ImageContext& image) {
  IndexBuilder builder(unit, thoroughness, image);
  try {
    builder.walk();
  } catch (const Error& error) {
    builder.index.problem = error.what();
  }
  builder.index.ranges = RangeIndex<u32>(std::move(builder.entries));
  return std::move(builder.index);
}

}  // namespace inspect::dwarf

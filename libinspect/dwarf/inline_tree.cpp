#include "dwarf/inline_tree.h"

#include "base/input_limits.h"
#include "dwarf/entry_walk.h"
#include "dwarf/ranges.h"

namespace inspect::dwarf {

/// Each thread keeps one, so that its vectors are allocated once and stay in cache.
class InlineTreeBuilder {
 public:
  std::vector<InlineTree::Piece> pieces;
  std::vector<InlineTree::Call> calls;

  void build(const Unit& unit, u64 function) {
    pieces.clear();
    calls.clear();
    open_.clear();
    EntryWalk walk(unit, unit.entry_at(function));
    const Abbreviation* entry = walk.next();
    walk.skip_attributes(*entry);
    // Entries deeper than `ignored_below` belong to a nested function, whose code is elsewhere.
    constexpr u64 none_ignored = ~u64{0};
    u64 ignored_below = none_ignored;
    for (u64 depth = entry->has_children ? 1 : 0; depth > 0 && !walk.at_end();) {
      const u64 offset = walk.offset();
      entry = walk.next();
      if (entry == nullptr) {
        if (--depth == ignored_below) ignored_below = none_ignored;
        if (!open_.empty() && open_.back().depth == depth) close_call();
      } else if (entry->tag == tag::inlined_subroutine && depth <= ignored_below) {
        read_ranges(unit, walk.read_code(*entry), ranges_);
        open_call(static_cast<u32>(offset - unit.header().offset), depth);
        if (entry->has_children) {
          ++depth;
        } else {
          close_call();
        }
      } else {
        walk.skip_attributes(*entry);
        if (!entry->has_children || (holds_no_calls(entry->tag) && walk.jump_to_sibling(*entry))) continue;
        if (entry->tag == tag::subprogram) ignored_below = std::min(ignored_below, depth);
        ++depth;
      }
    }
    while (!open_.empty()) close_call();
  }

 private:
  struct OpenCall {
    u64 depth = 0;
    size_t call = 0;
    bool has_pieces = false;
  };

  static bool holds_no_calls(u16 code) {
    return code == tag::call_site || code == tag::gnu_call_site || code == tag::subprogram ||
           code == tag::structure_type || code == tag::class_type;
  }

  void open_call(u32 entry, u64 depth) {
    // Entries may share one long range list, so the bytes of a file do not bound the pieces.
    constexpr size_t most_pieces = 1 << 24;
    if (open_.size() == limits::entry_depth) fail("inlined calls are nested over {} deep", limits::entry_depth);
    if (pieces.size() > most_pieces) fail("a function's inlined calls have over {} ranges", most_pieces);
    const auto call = static_cast<u32>(calls.size());
    for (const auto& [range, anchor] : ranges_) {
      const auto size = static_cast<u32>(std::min<u64>(range.end - range.begin, UINT32_MAX));
      pieces.push_back({static_cast<u32>(range.begin), size, call, static_cast<u32>(pieces.size() + 1)});
    }
    calls.push_back({.entry = entry, .first_inner_piece = static_cast<u32>(pieces.size())});
    open_.push_back({depth, call, !ranges_.empty()});
  }

  void close_call() {
    InlineTree::Call& call = calls[open_.back().call];
    call.end_inner_piece = static_cast<u32>(pieces.size());
    if (open_.back().has_pieces) {
      pieces[call.first_inner_piece - 1].next = call.end_inner_piece;
    } else {
      // A call with no code of its own cannot be on a chain, and so neither can those inside it.
      pieces.resize(call.first_inner_piece);
      calls.resize(open_.back().call);
    }
    open_.pop_back();
  }

  std::vector<OpenCall> open_;
  std::vector<CodeRange> ranges_;
};

InlineTree::InlineTree(const Unit& unit, u64 function, Arena& arena) {
  thread_local InlineTreeBuilder builder;
  builder.build(unit, function);
  pieces_ = arena.copy(builder.pieces);
  calls_ = arena.copy(builder.calls);
}

CallSite read_call_site(const Unit& unit, const InlineTree::Call& call, Arena& arena) {
  const u64 offset = unit.header().offset + call.entry;
  CallSite site;
  Value origin;
  unit.read_entry(offset, [&](u16 name, const Value& value) {
    if (name == at::abstract_origin) origin = value;
    if (name == at::call_file) site.file = unit.file_path(value.number);
    if (name == at::call_line) site.line = static_cast<u32>(value.number);
    if (name == at::call_column) site.column = static_cast<u32>(value.number);
    if (name == at::gnu_discriminator) site.discriminator = static_cast<u32>(value.number);
  });
  try {
    site.callee = read_name(origin ? unit.reference(origin) : EntryReference{&unit, offset});
  } catch (const Error& error) {
    site.problem = arena.make(arena.copy(std::string_view(error.what())));
  }
  return site;
}

}  // namespace inspect::dwarf

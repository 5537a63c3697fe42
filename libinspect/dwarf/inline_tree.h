// The calls inlined into one function, as a flat list of ranges in the order of the entries.
#pragma once

#include "dwarf/declaration.h"

namespace inspect::dwarf {

/// What a frame needs of an inlined call. It is read only for the calls that a lookup lands in.
struct CallSite {
  Name callee;
  std::string_view file;
  u32 line = 0;
  u32 column = 0;
  u32 discriminator = 0;
  /// Why the callee has no name, as when its dwz file is missing.
  const std::string_view* problem = nullptr;
};

class InlineTree {
 public:
  struct Call {
    /// From the start of the unit.
    u32 entry = 0;
    /// The pieces of the calls inside this one.
    u32 first_inner_piece = 0;
    u32 end_inner_piece = 0;
    Memo<CallSite> site;
  };

  InlineTree() = default;

  /// `function` is the section offset of a subprogram's entry.
  InlineTree(const Unit& unit, u64 function, Arena& arena);

  /// Calls `visit(call)` for each call that covers the address, outermost first.
  template <typename Visit>
  void visit_chain(u64 address, const Visit& visit) const {
    for (size_t index = 0, end = pieces_.size(); index < end;) {
      const Piece& piece = pieces_[index];
      if (static_cast<u32>(address) - piece.begin >= piece.size) {
        index = piece.next;
        continue;
      }
      const Call& call = calls_[piece.call];
      visit(call);
      index = call.first_inner_piece;
      end = call.end_inner_piece;
    }
  }

 private:
  friend class InlineTreeBuilder;

  /// The low half of an address is enough within one function, and makes the list half the size.
  struct Piece {
    u32 begin = 0;
    u32 size = 0;
    u32 call = 0;
    /// The call's next piece, or the first after all the calls inside it.
    u32 next = 0;
  };

  std::span<const Piece> pieces_;
  std::span<const Call> calls_;
};

CallSite read_call_site(const Unit& unit, const InlineTree::Call& call, Arena& arena);

}  // namespace inspect::dwarf

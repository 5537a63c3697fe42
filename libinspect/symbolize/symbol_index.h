// The symbol table as the last source of names. A symbol covers only as many bytes as its size or an unwind table
// shows, so the gap after it, which in a stripped file holds other functions, never gets its name.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "object/binary.h"
#include "symbolize/icf_thunks.h"

namespace inspect {

class SymbolIndex {
 public:
  struct Match {
    const Symbol* symbol = nullptr;
    /// The symbol's size, or how far it is known to reach.
    u64 size = 0;

    explicit operator bool() const { return symbol != nullptr; }
  };

  /// `holders` are other files whose symbols describe `binary`. Damage is added to `problems`.
  SymbolIndex(const Binary& binary, const std::vector<const Binary*>& holders, Problems& problems);

  const Binary& binary() const { return binary_; }

  /// Every function, variable and label that has a place, by address; the best name of each address first.
  std::span<const Symbol* const> all() const { return sorted_; }
  std::span<const Symbol* const> starting_at(ImageAddress address) const;

  /// The symbol that covers the address.
  Match covering(ImageAddress address) const;

  /// The symbols with this name, with or without the platform's underscore; one for each address.
  std::vector<const Symbol*> named(std::string_view name) const;

  /// As above, and also `name@VERSION`: the older versions that an ELF library keeps for programs that were linked to
  /// them.
  std::vector<const Symbol*> versions_of(std::string_view name) const;

  /// The bytes between one sized symbol and the next, if they hold the address and only align that next one.
  std::optional<AddressRange> padding_around(ImageAddress address) const;

  /// An address above this one, below which covering() and padding_around() give the same as here.
  u64 next_change(ImageAddress address) const;

  /// The symbol's place when the files' tables are read one after another.
  u64 position_of(const Symbol& symbol) const;

  /// The functions that may be thunks which the linker left for folded ones. Throws on damage.
  const JumpsByTarget& trailing_jumps() const;

  /// The last of the binary's function bounds to start at or before `address`, or null. Throws on damage.
  const FunctionBounds* bounds_before(u64 address) const;

 private:
  Match sized_symbol_around(size_t after, u64 address) const;
  bool lists_every_function() const;
  u64 inferred_end(const Symbol& symbol, size_t after) const;
  const std::vector<FunctionBounds>& bounds() const;

  const Binary& binary_;
  std::vector<std::span<const Symbol>> tables_;
  std::vector<const Symbol*> sorted_;
  /// The addresses of `sorted_`, apart so that a search stays in cache.
  std::vector<u64> addresses_;
  Lazy<std::vector<FunctionBounds>> bounds_;
  Lazy<JumpsByTarget> trailing_jumps_;
  Lazy<bool> lists_every_function_;
  Lazy<std::unordered_multimap<std::string_view, const Symbol*>> by_name_;
};

}  // namespace inspect

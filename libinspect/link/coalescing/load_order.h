// "The first copy wins" means the first that the linker loads, and it loads an archive's member only to meet a need.
#pragma once

#include "link/coalescing/input.h"

namespace inspect::coalescing {

enum class Linker {
  /// Searches an archive where it stands, in passes over its index.
  gnu,
  /// For Mach-O: the same, but fetches a member that it has already passed at once.
  lld,
  /// Loads every object first, and then looks for the undefined names in alphabetical order, round after round.
  ld64,
  /// link.exe and lld-link load every object first too, and their archives have a sorted index.
  microsoft,
};

/// The inputs that the linker loads, in the order in which it does. With `whole_archives`, that is all of them.
std::vector<const Input*> load_order(std::span<const Input* const> inputs, Linker linker, bool whole_archives);

}  // namespace inspect::coalescing

// A function that ends in a tail call leaves no trace on the stack. Where the debug info says that a frame called one
// function and the next frame is in another, the tail calls that it describes may show the way between the two.
#pragma once

#include <map>

#include "unwind/walk.h"

namespace inspect::unwind {

class TailCallFinder {
 public:
  explicit TailCallFinder(Target& target) : target_(target) {}

  /// Adds the frames that every possible way has. This reads debug info.
  void add_frames(Walk& walk);

 private:
  /// Outermost first.
  using Chain = std::vector<DescribedCall>;
  class Search;

  Chain find_chain(u64 return_address, u64 callee);

  Target& target_;
  /// By return address, and the address in the callee.
  std::map<std::pair<u64, u64>, Chain> chains_;
};

}  // namespace inspect::unwind

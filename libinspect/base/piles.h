// Records that are made in one order and read in another. If each goes on the pile that it will be read with, both the
// writing and the reading stay within a few pages, where otherwise each record would miss the cache and the TLB.
#pragma once

#include <functional>

#include "base/arena.h"

namespace inspect {

/// Nothing in it is destroyed, so its records must own nothing.
class Piles {
 public:
  explicit Piles(size_t count) : count_(count) {}

  size_t count() const { return count_; }

  /// `size` is a multiple of 8. Safe to use from several threads.
  void* allocate(size_t pile, size_t size);

  /// Gives `visit` the pile's records, in runs that have no gaps. No thread may be allocating.
  void for_each_run(size_t pile, const std::function<void(Bytes records)>& visit) const;

 private:
  struct Pile {
    /// Of the run that is being filled.
    u8* start = nullptr;
    std::span<u8> free;
    std::vector<Bytes> full;
  };

  struct alignas(64) Lane {
    LaneLock mutex;
    /// Empty until the lane is used.
    std::vector<Pile> piles;
  };

  size_t count_;
  std::array<Lane, lane_count> lanes_;
  Arena arena_;
};

}  // namespace inspect

#include "base/arena.h"

#include <algorithm>

namespace inspect {
namespace {

// Blocks grow fourfold, so that a single lookup, or one of a thousand small objects, never pays for a huge page.
constexpr size_t growth = 4;
constexpr size_t largest_small_block = 1 << 20;

size_t lane_of_this_thread() {
  static std::atomic<size_t> thread_count;
  thread_local const size_t lane = thread_count++;
  return lane;
}

}  // namespace

void Arena::rewind() {
  for (Lane& lane : lanes_) lane.free = lane.block;
}

void* Arena::allocate(size_t size) {
  size = align_up(size, alignment);
  Lane& lane = lanes_[lane_of_this_thread() % lanes_.size()];
  const std::lock_guard lock(lane.mutex);
  if (size > lane.free.size()) {
    const size_t block_size = std::max(size, lane.next_block_size);
    if (lane.next_block_size <= largest_small_block) {
      lane.free = {lane.small_blocks.emplace_back(new u8[block_size]).get(), block_size};
      lane.next_block_size *= growth;
    } else {
      // What is never touched costs nothing, so a generous block wastes less at its end.
      constexpr size_t large_block = 16 << 20;
      lane.free = lane.large_blocks.emplace_back(std::max(size, large_block)).bytes();
    }
    lane.block = lane.free;
  }
  void* place = lane.free.data();
  lane.free = lane.free.subspan(size);
  return place;
}

}  // namespace inspect

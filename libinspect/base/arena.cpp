#include "base/arena.h"

#include <algorithm>
#include <thread>

#include "support/page_buffer.h"

namespace inspect {
namespace {

// Blocks grow, so that each of a thousand small objects takes little. What is never touched of a large one costs
// nothing.
constexpr size_t growth = 4;
constexpr size_t largest_block = 16 << 20;
/// A block larger than this gets its pages in steps of this size.
constexpr size_t populated_at_once = 128 << 10;

}  // namespace

size_t lane_of_this_thread() {
  static std::atomic<size_t> thread_count;
  thread_local const size_t lane = thread_count++ % lane_count;
  return lane;
}

void LaneLock::wait_and_lock() {
  while (is_held_.exchange(true, std::memory_order_acquire)) std::this_thread::yield();
}

void Arena::rewind() {
  for (Lane& lane : lanes_) lane.free = lane.block;
}

void* Arena::allocate(size_t size) {
  size = align_up(size, alignment);
  Lane& lane = lanes_[lane_of_this_thread()];
  const std::lock_guard lock(lane.mutex);
  if (size > lane.free.size()) {
    const size_t block_size = std::max(size, lane.next_block_size);
    lane.free = lane.block = {lane.blocks.emplace_back(new u8[block_size]).get(), block_size};
    lane.populated = block_size > populated_at_once ? 0 : block_size;
    lane.next_block_size = std::min(lane.next_block_size * growth, largest_block);
  }
  void* place = lane.free.data();
  lane.free = lane.free.subspan(size);
  if (const size_t used = lane.block.size() - lane.free.size(); used > lane.populated) {
    const size_t start = std::exchange(lane.populated, std::min(used + populated_at_once, lane.block.size()));
    populate_pages(lane.block.subspan(start, lane.populated - start));
  }
  return place;
}

}  // namespace inspect

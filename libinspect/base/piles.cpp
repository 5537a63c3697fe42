#include "base/piles.h"

#include <algorithm>

namespace inspect {

void* Piles::allocate(size_t pile, size_t size) {
  constexpr size_t usual_run_size = 4096;
  Lane& lane = lanes_[lane_of_this_thread()];
  const std::lock_guard lock(lane.mutex);
  if (lane.piles.empty()) lane.piles.resize(count_);
  Pile& own = lane.piles[pile];
  if (size > own.free.size()) {
    if (own.start != nullptr) own.full.emplace_back(own.start, own.free.data());
    const size_t run_size = std::max(size, usual_run_size);
    own.start = static_cast<u8*>(arena_.allocate(run_size));
    own.free = {own.start, run_size};
  }
  void* place = own.free.data();
  own.free = own.free.subspan(size);
  // Otherwise the pile's next record would miss the cache, and every store after it would wait.
  constexpr size_t cache_line = 64, usual_record_size = 3 * cache_line;
  for (size_t offset = 0; offset < std::min(own.free.size(), usual_record_size); offset += cache_line)
    __builtin_prefetch(&own.free[offset], /*for writing*/ 1);
  return place;
}

void Piles::for_each_run(size_t pile, const std::function<void(Bytes records)>& visit) const {
  for (const Lane& lane : lanes_) {
    if (lane.piles.empty()) continue;
    const Pile& own = lane.piles[pile];
    for (const Bytes run : own.full) visit(run);
    visit({own.start, own.free.data()});
  }
}

}  // namespace inspect

#pragma once

#include <span>
#include <vector>

#include "base/radix_sort.h"
#include "debuginfo/pdb/records.h"

namespace inspect::pdb {

/// Items that have an `extent`, in order of its start. Those with one start stay in the order in which they came.
template <typename Item>
class ByStart {
 public:
  /// An empty item would only hide the one before it.
  void add(const Item& item) {
    if (item.extent.size != 0) items_.push_back(item);
  }

  void reserve(size_t count) { items_.reserve(count); }

  /// Call it once, after the last add().
  void sort() {
    radix_sort(items_, [](const Item& item) { return item.extent.start.key(); });
    starts_.reserve(items_.size());
    for (const Item& item : items_) starts_.push_back(item.extent.start.key());
  }

  std::span<const Item> all() const { return items_; }

  /// The items with the last start that is not after `place`.
  std::span<const Item> last_started(Place place, const SearchHint& hint) const {
    const size_t end = hint.count(std::span(starts_), place.key());
    if (end == 0) return {};
    if (end == 1 || starts_[end - 2] != starts_[end - 1]) return std::span(items_).subspan(end - 1, 1);
    const auto first = static_cast<size_t>(std::ranges::lower_bound(starts_, starts_[end - 1]) - starts_.begin());
    return std::span(items_).subspan(first, end - first);
  }

 private:
  std::vector<Item> items_;
  /// Apart from the items, so that a search stays in cache.
  std::vector<u64> starts_;
};

}  // namespace inspect::pdb

#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <utility>
#include <vector>

#include "support/bytes.h"

namespace inspect {

/// A stable sort by a 64-bit key. Addresses in one image differ in few bits, so it takes two or three passes where
/// a comparison sort takes fifteen, each with a branch that cannot be predicted.
template <typename Item, typename Key>
void radix_sort(std::vector<Item>& items, const Key& key) {
  const auto is_before = [&](const Item& first, const Item& second) { return key(first) < key(second); };
  if (std::is_sorted(items.begin(), items.end(), is_before)) return;
  constexpr size_t smallest_worth_counting = 256;
  if (items.size() < smallest_worth_counting) {
    std::stable_sort(items.begin(), items.end(), is_before);
    return;
  }

  u64 differing_bits = 0;
  for (const Item& item : items) differing_bits |= key(item) ^ key(items[0]);
  constexpr unsigned digit_bits = 12;
  constexpr u64 digit_mask = (u64{1} << digit_bits) - 1;
  std::vector<Item> moved(items.size());
  for (unsigned shift = 0; shift < 64; shift += digit_bits) {
    if ((differing_bits >> shift & digit_mask) == 0) continue;
    std::array<u32, digit_mask + 1> places{};
    for (const Item& item : items) ++places[key(item) >> shift & digit_mask];
    u32 total = 0;
    for (u32& place : places) total += std::exchange(place, total);
    for (const Item& item : items) moved[places[key(item) >> shift & digit_mask]++] = item;
    items.swap(moved);
  }
}

/// How many of the sorted keys are at most `key`. Unlike std::upper_bound it has no branch to mispredict.
template <typename Item, typename Key = Item, typename KeyOf = std::identity>
size_t count_up_to(std::span<const Item> keys, Key key, KeyOf key_of = {}) {
  if (keys.empty()) return 0;
  size_t first = 0;
  for (size_t count = keys.size(); count > 1;) {
    const size_t half = count / 2;
    first += half * static_cast<size_t>(std::invoke(key_of, keys[first + half]) <= key);
    count -= half;
  }
  return first + static_cast<size_t>(std::invoke(key_of, keys[first]) <= key);
}

/// Remembers where the last search ended, since a batch and an indexer ask in order of address. Threads may share one.
class SearchHint {
 public:
  /// As count_up_to().
  template <typename Item, typename Key, typename KeyOf = std::identity>
  [[gnu::always_inline]] size_t count(std::span<const Item> keys, Key key, KeyOf key_of = {}) const {
    const auto is_counted = [&](size_t index) { return std::invoke(key_of, keys[index]) <= key; };
    const size_t last = __atomic_load_n(&last_, __ATOMIC_RELAXED);
    const bool goes_on = last - 1 < keys.size() && is_counted(last - 1);
    if (goes_on && (last == keys.size() || !is_counted(last))) return last;
    const bool is_near = goes_on && last + 3 < keys.size() && !is_counted(last + 3);
    const size_t found = is_near ? last + 1 + size_t{is_counted(last + 1)} + size_t{is_counted(last + 2)}
                                 : count_up_to(keys, key, key_of);
    __atomic_store_n(&last_, found, __ATOMIC_RELAXED);
    return found;
  }

 private:
  /// Not a std::atomic, which could not be copied with its table.
  mutable size_t last_ = 0;
};

}  // namespace inspect

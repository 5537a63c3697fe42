#pragma once

#include <algorithm>
#include <vector>

#include "base/address.h"
#include "base/radix_sort.h"

namespace inspect {

/// A flat sorted table of address ranges that may overlap, as those of folded and dropped code do.
template <typename Value>
class RangeIndex {
 public:
  struct Entry {
    AddressRange range;
    Value value;
    /// The nearest earlier entry that reaches into this one. Following these visits every overlap and little else.
    u32 overlapped = none;
  };

  RangeIndex() = default;

  explicit RangeIndex(std::vector<Entry> entries) : entries_(std::move(entries)) {
    // A search runs backwards, and must meet equal ranges in the order in which they were given.
    std::ranges::reverse(entries_);
    radix_sort(entries_, [](const Entry& entry) { return entry.range.begin; });
    begins_.reserve(entries_.size());
    for (Entry& entry : entries_) {
      auto earlier = static_cast<u32>(begins_.size() - 1);
      while (earlier != none && entries_[earlier].range.end <= entry.range.begin)
        earlier = entries_[earlier].overlapped;
      entry.overlapped = earlier;
      begins_.push_back(entry.range.begin);
    }
  }

  const std::vector<Entry>& entries() const { return entries_; }

  /// The entry with the latest start that holds the address, or null.
  const Entry* find(u64 address) const { return holder_from(static_cast<u32>(count_begun(address) - 1), address); }

  /// The next entry that holds the address too, or null.
  const Entry* find_next(const Entry* entry, u64 address) const { return holder_from(entry->overlapped, address); }

  /// For the entry that find(address) gave: it gives the same for every address from there up to this one.
  u64 end_of_precedence(const Entry* entry, u64 address) const {
    const size_t next = count_begun(address);
    return next == begins_.size() ? entry->range.end : std::min(entry->range.end, begins_[next]);
  }

  /// The lowest address above this one at which an entry begins or ends.
  u64 next_boundary(u64 address) const {
    const size_t next = count_begun(address);
    u64 boundary = next == begins_.size() ? ~u64{0} : begins_[next];
    for (const Entry* entry = holder_from(static_cast<u32>(next - 1), address); entry != nullptr;
         entry = find_next(entry, address)) {
      boundary = std::min(boundary, entry->range.end);
    }
    return boundary;
  }

 private:
  static constexpr u32 none = ~0U;

  size_t count_begun(u64 address) const { return hint_.count(std::span(begins_), address); }

  const Entry* holder_from(u32 index, u64 address) const {
    while (index != none && entries_[index].range.end <= address) index = entries_[index].overlapped;
    return index == none ? nullptr : &entries_[index];
  }

  std::vector<Entry> entries_;
  /// Apart from the entries, so that a search stays in cache.
  std::vector<u64> begins_;
  SearchHint hint_;
};

}  // namespace inspect

// The one hash table for the hot paths, with open addressing. std::unordered_map misses the cache three times where
// this does once. Boost's, Abseil's and tsl's flat maps are about as fast, with larger slots.
#pragma once

#include <algorithm>
#include <bit>
#include <string_view>
#include <utility>
#include <vector>

#include "support/bytes.h"

namespace inspect {

/// Fibonacci hashing. The result's higher bits are the better ones.
inline u64 scatter(u64 value) { return value * 0x9e3779b97f4a7c15; }

inline u32 hash_of_text(std::string_view text) { return static_cast<u32>(std::hash<std::string_view>()(text)); }

/// The caller hashes and compares, so an entry may be only the number of a key that is kept elsewhere, and a hash can
/// be worked out before a lock is taken. Adding moves the entries.
template <typename Entry>
class HashTable {
 public:
  size_t size() const { return size_; }

  /// The entry with this hash that `is_match` accepts, or null.
  template <typename IsMatch>
  const Entry* find(u32 hash, const IsMatch& is_match) const {
    const Slot& slot = slots_[place_of(mark_for(hash), is_match)];
    return slot.mark != 0 ? &slot.entry : nullptr;
  }

  /// As find(), but adds what `make` returns if there is none.
  template <typename IsMatch, typename Make>
  const Entry& find_or_add(u32 hash, const IsMatch& is_match, const Make& make) {
    reserve(size_ + 1);
    Slot& slot = slots_[place_of(mark_for(hash), is_match)];
    if (slot.mark == 0) {
      slot = {mark_for(hash), make()};
      ++size_;
    }
    return slot.entry;
  }

  void reserve(size_t count) {
    if (4 * count > 3 * slots_.size()) [[unlikely]]
      grow(std::bit_ceil(count + count / 3 + 1));
  }

  void prefetch(u32 hash) const { __builtin_prefetch(&slots_[hash & (slots_.size() - 1)]); }

 private:
  struct Slot {
    /// The hash with its top bit set, or 0 if the slot is free.
    u32 mark = 0;
    Entry entry{};
  };

  static u32 mark_for(u32 hash) { return hash | u32{1} << 31; }

  /// The entry's slot, or the free one where it belongs.
  template <typename IsMatch>
  size_t place_of(u32 mark, const IsMatch& is_match) const {
    const size_t mask = slots_.size() - 1;
    size_t place = mark & mask;
    while (slots_[place].mark != 0 && (slots_[place].mark != mark || !is_match(slots_[place].entry)))
      place = (place + 1) & mask;
    return place;
  }

  void grow(size_t slot_count) {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(slot_count))) {
      if (slot.mark != 0) slots_[place_of(slot.mark, [](const Entry&) { return false; })] = slot;
    }
  }

  /// Their number is a power of two.
  std::vector<Slot> slots_ = std::vector<Slot>(4);
  size_t size_ = 0;
};

/// For small keys that lie beside their values. The high half of the hash chooses the slot.
template <typename Key, typename Value, typename Hash>
class FlatMap {
 public:
  size_t size() const { return table_.size(); }

  const Value* find(const Key& key) const {
    const Entry* entry = table_.find(hash_of(key), [&](const Entry& known) { return known.first == key; });
    return entry != nullptr ? &entry->second : nullptr;
  }

  /// The key must be new.
  const Value& add(const Key& key, const Value& value) {
    return table_.find_or_add(
                     hash_of(key), [](const Entry&) { return false; }, [&] { return Entry(key, value); })
        .second;
  }

 private:
  using Entry = std::pair<Key, Value>;

  static u32 hash_of(const Key& key) { return static_cast<u32>(Hash()(key) >> 32); }

  HashTable<Entry> table_;
};

}  // namespace inspect

// Decoded tables live as long as their source and are never freed one by one, so they are cut from a few large blocks.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "support/bytes.h"

namespace inspect {

inline constexpr size_t lane_count = 8;

/// A number below `lane_count`, which threads that were started together do not share unless there are more of them.
size_t lane_of_this_thread();

/// A lock that is hardly ever contended, and takes a third of a mutex's time.
class LaneLock {
 public:
  void lock() {
    if (is_held_.exchange(true, std::memory_order_acquire)) [[unlikely]]
      wait_and_lock();
  }
  void unlock() { is_held_.store(false, std::memory_order_release); }

 private:
  void wait_and_lock();

  std::atomic<bool> is_held_ = false;
};

/// Safe to use from several threads. Nothing in it is destroyed, so its objects must own nothing.
class Arena {
 public:
  template <typename Item>
  std::span<Item> copy(std::span<const Item> items) {
    static_assert(std::is_trivially_copyable_v<Item> && alignof(Item) <= alignment);
    if (items.empty()) return {};
    void* place = allocate(items.size_bytes());
    return {static_cast<Item*>(std::memcpy(place, static_cast<const void*>(items.data()), items.size_bytes())),
            items.size()};
  }

  template <typename Item>
  std::span<Item> copy(const std::vector<Item>& items) {
    return copy(std::span(items));
  }

  std::string_view copy(std::string_view text) { return {copy(std::span(text)).data(), text.size()}; }

  template <typename Item>
  const Item* make(const Item& item) {
    return copy(std::span(&item, 1)).data();
  }

  void* allocate(size_t size);

  /// Ends the life of everything in it, and keeps the memory. No other thread may be using it.
  void rewind();

 private:
  static constexpr size_t alignment = 8;

  /// Each thread takes from its own lane, so that the lock is never contended and no cache line is shared.
  struct alignas(64) Lane {
    LaneLock mutex;
    std::span<u8> block;
    std::span<u8> free;
    /// How many of the block's first bytes have their pages.
    size_t populated = 0;
    size_t next_block_size = 1024;
    std::vector<std::unique_ptr<u8[]>> blocks;
  };

  std::array<Lane, lane_count> lanes_;
};

/// A pointer-sized cell for a value made on first use, for tables with too many entries to give each a Lazy.
/// Threads that race each make the value, and any of the equal copies stays.
template <typename Value>
class Memo {
 public:
  template <typename Make>
  const Value& get(Arena& arena, const Make& make) const {
    const Value* value = std::atomic_ref(value_).load(std::memory_order_acquire);
    if (value == nullptr) {
      value = arena.make<Value>(make());
      std::atomic_ref(value_).store(value, std::memory_order_release);
    }
    return *value;
  }

  bool is_made() const { return std::atomic_ref(value_).load(std::memory_order_relaxed) != nullptr; }

 private:
  mutable const Value* value_ = nullptr;
};

}  // namespace inspect

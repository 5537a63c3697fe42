// What a dump holds of a process's memory, and what it says of the rest. Nothing is copied.
#pragma once

#include <functional>
#include <optional>

#include "base/range_index.h"

namespace inspect::unwind {

class Memory {
 public:
  struct Region {
    /// What the dump holds, from the region's start. It may be less than all of it, or nothing.
    Bytes bytes;
    bool is_executable = false;
  };
  using Regions = RangeIndex<Region>;

  /// For a compressed dump: unpacks the bytes from an address on, or gives none. They stay valid.
  using Fetch = std::function<Bytes(u64 address)>;

  Memory() = default;
  /// Regions may overlap. `fetch` is asked for what none of them has.
  Memory(std::vector<Regions::Entry> regions, ByteOrder order, unsigned word_size, Fetch fetch = {});

  ByteOrder order() const { return order_; }
  unsigned word_size() const { return word_size_; }
  /// By address.
  const std::vector<Regions::Entry>& regions() const { return regions_.entries(); }

  /// From `address` to the end of what is held with it. Empty if nothing is. In a compressed core that may be
  /// only the next 16 KiB of a writable mapping.
  Bytes bytes_from(u64 address) const;

  /// False also if the dump does not say.
  bool is_executable(u64 address) const;

  /// An integer of up to 8 bytes.
  std::optional<u64> find(u64 address, unsigned size) const;
  std::optional<u64> find_word(u64 address) const { return find(address, word_size_); }

  /// These throw if the dump lacks the bytes.
  u64 read(u64 address, unsigned size) const;
  u64 read_word(u64 address) const { return read(address, word_size_); }

 private:
  /// The first of the regions at `address` that is wanted, or null.
  template <typename IsWanted>
  const Regions::Entry* find_region(u64 address, const IsWanted& is_wanted) const;

  Regions regions_;
  Fetch fetch_;
  ByteOrder order_ = ByteOrder::little;
  unsigned word_size_ = 8;
};

}  // namespace inspect::unwind

#pragma once

#include <array>
#include <memory>
#include <vector>

#include "support/lazy.h"

namespace inspect {

/// Items that are made a block at a time, for a table of which a lookup needs one in thousands. Safe to use from
/// several threads if the items are.
template <typename Item>
class LazyArray {
 public:
  explicit LazyArray(size_t size = 0) : size_(size), blocks_((size + block_size - 1) / block_size) {}

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  const Item& operator[](size_t index) const {
    return (*blocks_[index / block_size].get([] { return std::make_unique<Block>(); }))[index % block_size];
  }

 private:
  static constexpr size_t block_size = 32;
  using Block = std::array<Item, block_size>;

  size_t size_;
  std::vector<Lazy<std::unique_ptr<Block>>> blocks_;
};

}  // namespace inspect

#pragma once

#include <utility>

#include "base/bytes.h"

namespace inspect {

/// Zeroed memory that costs nothing until it is written, so a size from a header cannot exhaust the machine.
/// A large one asks for huge pages: faulting in 150 MB by 4 KB takes a third as long as inflating it.
class PageBuffer {
 public:
  PageBuffer() = default;
  explicit PageBuffer(u64 size);
  PageBuffer(PageBuffer&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  PageBuffer& operator=(PageBuffer&& other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~PageBuffer();

  std::span<u8> bytes() const { return bytes_; }

 private:
  std::span<u8> bytes_;
};

}  // namespace inspect

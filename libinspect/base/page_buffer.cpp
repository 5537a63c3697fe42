#include "base/page_buffer.h"

#include <sys/mman.h>

#include <cstdlib>

#include "base/error.h"

namespace inspect {

namespace {

/// A mapping for each small section of ten thousand objects would be slow, and would reach the system's limit on them.
constexpr u64 smallest_mapped = 128 << 10;

void* map_zeroed(u64 size) {
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) return nullptr;
#ifdef MADV_HUGEPAGE
  constexpr u64 huge_page_size = 2 << 20;
  if (size >= huge_page_size) madvise(start, size, MADV_HUGEPAGE);
#endif
  return start;
}

}  // namespace

PageBuffer::PageBuffer(u64 size) {
  if (size == 0) return;
  void* start = size < smallest_mapped ? std::calloc(size, 1) : map_zeroed(size);
  if (start == nullptr) fail("not enough memory for {} bytes", size);
  bytes_ = {static_cast<u8*>(start), size};
}

PageBuffer::~PageBuffer() {
  if (bytes_.size() < smallest_mapped) {
    std::free(bytes_.data());
  } else {
    munmap(bytes_.data(), bytes_.size());
  }
}

}  // namespace inspect

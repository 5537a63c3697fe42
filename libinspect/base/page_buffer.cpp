#include "base/page_buffer.h"

#include <sys/mman.h>

#include "base/error.h"

namespace inspect {

PageBuffer::PageBuffer(u64 size) {
  if (size == 0) return;
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) fail("not enough memory for {} bytes", size);
#ifdef MADV_HUGEPAGE
  constexpr u64 huge_page_size = 2 << 20;
  if (size >= huge_page_size) madvise(start, size, MADV_HUGEPAGE);
#endif
  bytes_ = {static_cast<u8*>(start), size};
}

PageBuffer::~PageBuffer() {
  if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
}

}  // namespace inspect

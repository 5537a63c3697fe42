#include "support/page_buffer.h"

#include <sys/mman.h>
#include <unistd.h>
#if __has_include(<malloc.h>)
#include <malloc.h>
#endif

#include <algorithm>
#include <cstdlib>

#include "support/error.h"

namespace inspect {

namespace {

/// A mapping for each small section of ten thousand objects would be slow, and would reach the system's limit on them.
constexpr u64 smallest_mapped = 128 << 10;

void* map_zeroed(u64 size) {
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return start == MAP_FAILED ? nullptr : start;
}

}  // namespace

PageBuffer::PageBuffer(u64 size) {
  if (size == 0) return;
  void* start = size < smallest_mapped ? std::calloc(size, 1) : map_zeroed(size);
  if (start == nullptr) fail("not enough memory for {} bytes", size);
  bytes_ = {static_cast<u8*>(start), size};
}

void populate_pages([[maybe_unused]] std::span<u8> bytes) {
#ifdef MADV_POPULATE_WRITE
  const auto page_size = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const size_t lead = reinterpret_cast<std::uintptr_t>(bytes.data()) % page_size;
  madvise(bytes.data() - lead, lead + bytes.size(), MADV_POPULATE_WRITE);
#endif
}

void PageBuffer::populate(u64 size) const {
  // In steps, since each call keeps every other thread from mapping memory.
  constexpr u64 step = 1 << 20;
  for (u64 offset = 0; offset + step <= std::min<u64>(size, bytes_.size()); offset += step)
    populate_pages(bytes_.subspan(offset, step));
}

PageBuffer::~PageBuffer() {
  if (bytes_.size() < smallest_mapped) {
    std::free(bytes_.data());
  } else {
    munmap(bytes_.data(), bytes_.size());
  }
}

void grow_heap_in_large_steps() {
#ifdef M_TOP_PAD
  mallopt(M_TOP_PAD, 8 << 20);
#endif
}

}  // namespace inspect

#include "support/page_buffer.h"

#include <cstdlib>

#include "support/error.h"

namespace inspect {

/// The heap takes a large block straight from the system, which supplies each page when it is first written.
PageBuffer::PageBuffer(u64 size) {
  if (size == 0) return;
  void* start = std::calloc(size, 1);
  if (start == nullptr) fail("not enough memory for {} bytes", size);
  bytes_ = {static_cast<u8*>(start), size};
}

PageBuffer::~PageBuffer() { std::free(bytes_.data()); }

// Windows has no such requests.
void PageBuffer::populate(u64 /*size*/) const {}
void populate_pages(std::span<u8> /*bytes*/) {}
void grow_heap_in_large_steps() {}

}  // namespace inspect

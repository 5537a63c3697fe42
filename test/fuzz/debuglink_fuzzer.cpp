// The sections that point to other files: .gnu_debuglink, .gnu_debugaltlink, .debug_sup and .gnu_debugdata.
#include "locate/links.h"
#include "object/open.h"

extern "C" int LLVMFuzzerTestOneInput(const inspect::u8* data, size_t size) {
  using namespace inspect;
  Problems ignored;
  attempt(ignored, [&] {
    for (const BinaryPtr& binary : open_all(MappedFile::from_memory("", {data, data + size})).binaries) {
      attempt(ignored, [&] { read_debug_link(*binary); });
      attempt(ignored, [&] { read_supplement_link(*binary); });
      attempt(ignored, [&] { supplement_identity(*binary); });
      attempt(ignored, [&] { read_mini_debug_info(*binary); });
    }
  });
  return 0;
}

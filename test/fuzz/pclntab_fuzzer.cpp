// The search for Go's tables in a binary of any format, and lookups in them.
#include "fuzz_source.h"

using namespace inspect;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  for (const BinaryPtr& binary : fuzz::open_input({data, size})) {
    fuzz::question_source(binary, open_pclntab_source, "main.far");
  }
  return 0;
}

// Lookups in a PDB that stands alone.
#include "fuzz_source.h"
#include "object/pdb_binary.h"

using namespace inspect;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  if (!is_pdb({data, size})) return 0;
  for (const BinaryPtr& binary : fuzz::open_input({data, size})) {
    fuzz::read_everything(*binary);
    fuzz::question_source(binary, open_pdb_source, "count");
  }
  return 0;
}

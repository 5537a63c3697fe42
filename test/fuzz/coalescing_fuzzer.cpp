// The input is given twice, so that every definition has a copy to be compared with.
#include "fuzz_input.h"
#include "link/coalescing/report.h"
#include "odr/clashes.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  using namespace inspect;
  std::vector<BinaryPtr> binaries = fuzz::open_input({data, size});
  if (binaries.empty()) return -1;
  Problems ignored;
  ignoring_damage([&] {
    // Archives are searched only on behalf of an object, so the first member stands in for one.
    Origin first = binaries.front()->origin();
    first.member.clear();
    coalescing::coalesce({{open_binary(first)}, binaries}, {}, ignored);
    coalescing::coalesce({binaries, binaries}, {.whole_archives = true}, ignored);
  });
  odr::compare_types(2, [&](size_t, Problems&) { return binaries; }, {});
  return 0;
}

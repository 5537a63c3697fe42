// The input is taken as a binary, as a linker's map and as a script, and its rows must always add up.
#include <cstdlib>

#include "fuzz_input.h"
#include "size/rows.h"

namespace {

using namespace inspect;

void tabulate_everything(const size::Build& build, const std::vector<link::MemoryRegion>& regions) {
  const std::vector groupings{size::Grouping::library, size::Grouping::unit, size::Grouping::symbol};
  const size::Measurement measurement = size::measure(build, groupings);
  std::vector<std::string> outside;
  size::region_use(measurement.layout, regions, outside);
  size::Sizes sum;
  for (const size::Row& row : size::tabulate(measurement, &measurement, {groupings, /*demangles=*/false}))
    sum += row.sizes;
  if (sum != measurement.layout.totals()) std::abort();
  if (build.module != nullptr && sum.file != build.module->binary().origin().bytes.size()) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  const std::string text(as_text({data, size}));
  ignoring_damage([&] {
    link::read_memory_regions(text, "script", [&](const std::string&) { return text.substr(0, 256); }, nullptr);
  });
  if (const auto map = link::parse_linker_map(text, "map")) {
    ignoring_damage([&] { tabulate_everything({.map = &*map}, map->regions); });
  }
  for (const BinaryPtr& binary : fuzz::open_input({data, size})) {
    const Module module(binary, {});
    ignoring_damage([&] { tabulate_everything({.module = &module}, {}); });
  }
  return 0;
}

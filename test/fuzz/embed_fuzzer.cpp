// Rewrites a Mach-O image. Any input may be refused, but a copy that was made must be one that can be rewritten again.
#include <cstdlib>

#include "fuzz_input.h"
#include "shipping/copy_check.h"
#include "shipping/dsym_file.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  using namespace inspect;
  using namespace inspect::shipping;
  if (!macho::File::matches({data, size})) return -1;
  ignoring_damage([&] {
    const macho::File image({data, size});
    std::vector<DwarfSection> sections = read_dwarf_sections(image);
    if (sections.empty()) sections.push_back({.name = "__debug_info", .stored = as_bytes("some bytes")});
    ignoring_damage([&] { dsym_file_for(image, sections); });
    const ImageCopy copy = copy_with_dwarf(image, sections);
    check_copy(image, sections, copy);
    const std::vector<Buffer> slices{copy.bytes, copy.bytes};
    if (fuzz::open_input(join_slices(slices)).size() != slices.size()) std::abort();
  });
  return 0;
}

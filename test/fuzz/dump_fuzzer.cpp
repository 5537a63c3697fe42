// Cores and minidumps, unwound with the program that the samples are of.
#include "dumps/stacks.h"

using namespace inspect;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  static const auto session = std::make_shared<SessionState>(SessionOptions{.watches_files = false});
  ignoring_damage([&] {
    Dump dump = open_dump(MappedFile::from_memory("/nonexistent/input", {data, data + size}));
    DumpImages images(dump, session, {.binaries = {TESTDATA "/dumps/oven"}, .opens_recorded_paths = false});
    const Stacks stacks(images, {.scan = size % 2 == 0});
  });
  return 0;
}

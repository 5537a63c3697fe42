// ELF and Mach-O cores, minidumps and microdumps, plain or compressed, unwound and explained
// with the program that the samples are of.
#include "dumps/stacks.h"
#include "images/session_state.h"

using namespace inspect;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  static const auto session = std::make_shared<SessionState>(SessionOptions{.watches_files = false});
  ignoring_damage([&] {
    read_stack(
        open_dump(MappedFile::from_memory("/nonexistent/input", {data, data + size})), session,
        {.process = {.binaries = {TESTDATA "/dumps/oven"}, .opens_recorded_paths = false}, .scan = size % 2 == 0});
  });
  return 0;
}

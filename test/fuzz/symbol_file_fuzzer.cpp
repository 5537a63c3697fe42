// Writes a Breakpad file for any binary. Whatever names and ranges the input has, our reader must find the file sound.
#include <algorithm>
#include <cstdlib>

#include "debuginfo/breakpad/file.h"
#include "fuzz_input.h"
#include "shipping/symbol_file.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  using namespace inspect;
  // Some sources are asked about each byte of the code that a header claims.
  constexpr u64 most_code = 1 << 16;
  for (const BinaryPtr& binary : fuzz::open_input({data, size})) {
    const auto is_large = [](const auto& part) { return part.size > most_code; };
    const bool claims_much = binary->sections().empty() ? binary->format() != Format::breakpad &&
                                                              std::ranges::any_of(binary->segments(), is_large)
                                                        : std::ranges::any_of(binary->sections(), is_large);
    std::string text;
    const auto write = [&] {
      shipping::write_symbol_file(Module(binary, {}), "input", 1, [&](Bytes part) { text += as_text(part); });
    };
    if (claims_much || !ignoring_damage(write)) continue;
    if (!breakpad::File(as_bytes(text)).damage().empty()) std::abort();
  }
  return 0;
}

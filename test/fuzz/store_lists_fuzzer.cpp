// A store's text files: a build's manifest, and the list of the builds of one name. Also the paths made from them.
#include <cstdlib>

#include "base/decompress.h"
#include "locate/store_names.h"
#include "support/http.h"

extern "C" int LLVMFuzzerTestOneInput(const inspect::u8* data, size_t size) {
  using namespace inspect;
  const std::string_view text = as_text(Bytes(data, std::min<size_t>(size, 1 << 16)));
  store::parse_name_list(text);
  http::hide_credentials(text);
  if (store::source_name(text).find("/../") != std::string::npos) std::abort();

  // No fuzzer would guess the checksum.
  const std::string lines = fmt::format("xinspect build\n{}\n", text);
  store::Manifest manifest{.key = "00ff"};
  ignoring_damage(
      [&] { store::parse_manifest(fmt::format("{}end\t{:08x}\n", lines, crc32_of(as_bytes(lines))), manifest); });
  for (const auto& [name, file] : manifest.files) {
    for (const std::string& place : manifest.places_of(name)) {
      if (!store::is_safe_path(place)) std::abort();
    }
  }
  return 0;
}

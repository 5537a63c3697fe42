// Logs and crash reports, named from the files that the samples are of. No path that the input makes up is opened.

#include <cstdlib>

#include "inspect/log.h"
#include "support/bytes.h"
#include "support/error.h"

using namespace inspect;

extern "C" int LLVMFuzzerTestOneInput(const u8* data, size_t size) {
  static const Session with_symbols({.search = {.debug_dirs = {TESTDATA "/logs/symbols"}}, .watches_files = false});
  static const Session without_symbols({.watches_files = false});
  const std::string_view log = as_text({data, size});
  ignoring_damage([&] {
    for (const bool json : {false, true})
      symbolize_log(with_symbols, log,
                    {.binaries = {TESTDATA "/dumps/oven"}, .json = json, .opens_recorded_paths = false});
    // With no names to be had, only a JSON report and a markup symbol may change. The system may have a build ID's
    // file.
    const bool may_change = log.find('{') != std::string_view::npos || log.find("uild") != std::string_view::npos;
    if (symbolize_log(without_symbols, log, {.opens_recorded_paths = false}).text != log && !may_change) std::abort();
  });
  return 0;
}

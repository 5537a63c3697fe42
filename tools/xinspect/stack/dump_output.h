// What `stack`, `info` and `where-is-dwarf` all say of a dump.
#pragma once

#include "cli/json.h"
#include "cli/subcommand.h"
#include "dumps/dump_images.h"

namespace xinspect {

/// "oven (pid 4121): SIGSEGV at 0x0".
std::string crash_line(const inspect::Dump& dump);

/// The keys that describe the dump as a whole.
void add_dump_json(const inspect::Dump& dump, Json& item);

Json image_json(const inspect::DumpImage& image);

/// For `info`: lists the threads and images, as text or in `item`.
void describe_dump(const inspect::Dump& dump, Json* item);

struct DumpSearch {
  const inspect::SearchContext& search;
  std::string sysroot;
};

/// For `where-is-dwarf`: a line or an item for each image, with what to fetch for it.
Status report_dump_images(const inspect::Dump& dump, const DumpSearch& search, bool is_strict, Json* item);

}  // namespace xinspect

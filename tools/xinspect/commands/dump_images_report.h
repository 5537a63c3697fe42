// What `where-is-dwarf` says of a dump.
#pragma once

#include "cli/json.h"
#include "cli/subcommand.h"
#include "dumps/dump.h"
#include "locate/context.h"

namespace xinspect {

struct DumpSearch {
  const inspect::SearchContext& search;
  std::string sysroot;
};

/// A line or an item for each image, with what to fetch for it.
Status report_dump_images(const inspect::Dump& dump, const DumpSearch& search, bool is_strict, Json* item);

}  // namespace xinspect

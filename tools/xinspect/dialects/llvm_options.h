#pragma once

#include "cli/subcommand.h"
#include "locate/search.h"
#include "lookup/dialect_formats.h"

namespace xinspect {

/// llvm-symbolizer's command line.
struct LlvmOptions {
  Arguments operands;
  std::string file;
  std::string build_id;
  std::string default_arch;
  inspect::SearchOptions search;
  inspect::u64 adjust_vma = 0;
  bool relative_addresses = false;
  bool inlines = true;
  bool demangle = true;
  bool short_names = false;
  bool filter_markup = false;
  bool json = false;
  unsigned source_lines = 0;
  LlvmLayout layout;
};

/// Nothing if it printed the help or the version instead. Throws Error on bad usage.
std::optional<LlvmOptions> parse_llvm_options(const Arguments& arguments);

}  // namespace xinspect

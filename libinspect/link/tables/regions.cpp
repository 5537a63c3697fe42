#include "link/tables/regions.h"

#include <algorithm>
#include "support/name_set.h"

namespace inspect::link {

bool gathers_ordinary_sections(const Placement& placement) {
  // Each of these also comes with a symbol's name after it, under -ffunction-sections or -fdata-sections.
  static constexpr auto ordinary =
      name_set(".text", ".rodata", ".data", ".bss", ".sdata", ".sbss", ".sdata2", ".sbss2", ".srodata", ".ldata",
               ".lbss", ".lrodata", ".tdata", ".tbss", ".data.rel.ro", ".rdata", ".noinit", ".got", ".toc", ".eh_frame",
               ".gcc_except_table", ".ARM.exidx", ".ARM.extab", ".pdata", ".xdata", ".idata$5", ".tls", "COMMON");
  return std::ranges::any_of(placement.sections, [](const SectionPattern& pattern) {
    return std::ranges::any_of(ordinary, [&](const NamePattern& name) {
      return matches_glob(pattern.glob, name.text()) || matches_glob(pattern.glob, std::string(name.text()) + ".?");
    });
  });
}

std::vector<bool> find_regions(const Link& link) {
  std::vector<bool> is_region;
  is_region.reserve(link.script.placements.size());
  for (const Placement& placement : link.script.placements) {
    is_region.push_back(placement.is_unloaded || placement.output == discard_output ||
                        gathers_ordinary_sections(placement));
  }
  for (const Atom& atom : link.graph.atoms) {
    if (atom.placement != none && atom.size > 0 && atom.has(trait::code | trait::zero_filled)) {
      is_region[atom.placement] = true;
    }
  }
  return is_region;
}

}  // namespace inspect::link

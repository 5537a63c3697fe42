// Which copy the loader uses when linked images define one name, and which images keep a copy of their own.
#pragma once

#include "link/coalescing/report.h"

namespace inspect::coalescing {

/// Fills in the symbols of a report on ELF images, as ld.so binds them.
void bind_as_elf_loader(Report& report, Problems& damage);

/// Adds a problem for each variable or type's information that should be one in the process, and that several images
/// keep for themselves.
void find_split_copies(Report& report, Problems& damage);

}  // namespace inspect::coalescing

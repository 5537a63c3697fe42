// Holds the model's reports, and its fixes, to the image that the real linker wrote.
#pragma once

#include "link/collection/outcome.h"
#include "link/diagnosis/real_link.h"

namespace inspect::link {

/// Where the image and the report on one of the collection's tables disagree, the image wins. `image` may be null.
void measure_table(const Binary* image, const Collection& collection, size_t table, TableReport& report);

/// Each links with the fixes that are only flags, and drops those that do not work.
void try_table_fixes(RealLinker& real, const Collection& collection, size_t table, TableReport& report);
void try_registration_fixes(RealLinker& real, const Binary* image, const Link& link, RegistrationReport& report);

/// GCC's bitcode does not show its sections, so the members that the link left in their archives are linked on trial,
/// and the table is measured again.
void find_entries_in_gcc_bitcode(RealLinker& real, const Invocation& invocation, const Collection& collection,
                                 size_t table, TableReport& report);

}  // namespace inspect::link

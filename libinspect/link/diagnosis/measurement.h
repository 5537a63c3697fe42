// Holds the model's reports, and its fixes, to the image that the real linker wrote.
#pragma once

#include "link/collection/outcome.h"
#include "link/diagnosis/real_link.h"

namespace inspect::link {

/// The size of the table in the output. Nothing if there is none, or it has no symbols to measure that by.
std::optional<u64> bytes_in(const Binary* image, const Link& link, const Table& table);

/// Where the image and the report on one of the collection's tables disagree, the image wins. `image` may be null.
void measure_table(const Binary* image, const Collection& collection, size_t table, TableReport& report);

/// Each links with the fixes that are only flags, and drops those that do not work.
void try_table_fixes(RealLinker& real, const Collection& collection, size_t table, TableReport& report);
void try_registration_fixes(RealLinker& real, const Binary* image, const Link& link, RegistrationReport& report);

}  // namespace inspect::link

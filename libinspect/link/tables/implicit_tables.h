// Sections that the processor, a loader or start-up code reads, and that no input need refer to: vector tables, boot
// headers, and lists of constructors and TLS callbacks.
#pragma once

#include "link/tables/tables.h"

namespace inspect::link {

/// Whether start-up files give this name to a vector table.
bool is_vector_section(std::string_view name);

/// Sections that are in one of `tables` already are left alone.
void add_implicit_tables(const Link& link, std::vector<Table>& tables);

}  // namespace inspect::link

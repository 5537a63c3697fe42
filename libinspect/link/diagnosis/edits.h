// What to write in a source file or a linker script to keep entries, in the language and for the compiler that made
// them.
#pragma once

#include "link/collection/outcome.h"
#include "link/diagnosis/fix.h"
#include "link/inputs/atom_names.h"

namespace inspect::link {

/// Whether the compiler of the entry's object turns a mark in the source into one that the linker honours.
bool can_mark_retained(const Link& link, u32 entry);

/// `retain`, `used`, `#[used]` or `/INCLUDE`, for entries of which can_mark_retained() holds.
Edits retention_edit(const Link& link, AtomNames& names, const std::vector<u32>& entries);

/// Whether retention_edit() names `__attribute__((retain))`.
bool needs_retain_attribute(const Link& link, const std::vector<u32>& entries);

/// Whether the object of the atom was compiled by rustc.
bool is_rust(const Graph& graph, u32 atom);

/// Inline assembly that makes a relocation to the entry. Empty if the entries are not in C or C++.
Edits relocation_edit(const Collection& collection, AtomNames& names, const std::vector<u32>& entries);

/// KEEP around each rule that places the entries now, or a new rule for those that have none of their own.
Edits keep_edit(const Link& link, const Table& table, const std::vector<u32>& entries);

/// `KEEP(*(.a .b))` for the entries' sections.
std::string keep_rule_for(const Graph& graph, const std::vector<u32>& entries);

/// `text` between the quotes of a C string.
std::string in_c_string(std::string_view text);

}  // namespace inspect::link

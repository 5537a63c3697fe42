// Matches the names in debug info with those in a symbol table, which compilers decorate.
#pragma once

#include <string_view>

namespace inspect {

/// Drops `.cold`, `.isra.0`, `.llvm.123` and `@GLIBC_2.2`. Go's and MSVC's names have these characters for other
/// reasons.
std::string_view without_suffix(std::string_view name);

/// Whether `symbol` can be the linker's name for what debug info calls `name`: the same, a clone such as
/// `name.cold`, or a mangled name that holds it.
bool is_symbol_for(std::string_view symbol, std::string_view name);

/// Whether two symbols name one function of the source: clones, versions, or the variants of a C++ constructor.
bool is_same_function(std::string_view first, std::string_view second);

}  // namespace inspect

// The objects that a compiler or link-time optimisation made in a temporary folder mean nothing to the user.
#pragma once

#include "link/command/sources.h"
#include "link/inputs/link.h"

namespace inspect::link {

/// Calls each such object after the sources or the bitcode that it was made from.
void name_temporary_files(Link& link, const SourceNames& sources, const FilePaths& compiled);

/// Without the suffix that link-time optimisation gives a static symbol, such as `.lto_priv.0` or `.llvm.123`.
inline std::string_view name_before_lto(std::string_view symbol) { return symbol.substr(0, symbol.find('.', 1)); }

/// By symbol: the bitcode input that defines it, or `none` if several do.
std::unordered_map<std::string_view, u32> bitcode_origins(const Graph& graph);

}  // namespace inspect::link

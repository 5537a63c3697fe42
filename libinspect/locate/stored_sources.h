// Source files that were stored with a build, in debuginfod's layout: `buildid/KEY/source/PATH`.
#pragma once

#include <functional>
#include <optional>

#include "locate/search.h"

namespace inspect {

/// The contents of the file that the build's debug info records under this path, from a store among the debug folders,
/// a symbol server or debuginfod. Nothing if none has a file that `is_compiled` accepts. Throws Error, if no place has
/// it, for a server that could not be asked.
std::optional<std::string> find_stored_source(const SearchContext& context, const Identity& identity,
                                              std::string_view recorded_path,
                                              const std::function<bool(Bytes)>& is_compiled);

}  // namespace inspect

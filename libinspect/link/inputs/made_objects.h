// Inputs that a linker makes itself, from a file that is no object.
#pragma once

#include "link/inputs/graph.h"
#include "link/inputs/search_paths.h"

namespace inspect::link {

/// For ld64's `-sectcreate`.
ObjectPtr make_created_section(const CreatedSection& section);

/// Whether the input is a file after `-b binary`, or the value of `--just-symbols`.
inline bool is_made_by_linker(const Input& input) {
  return input.kind == Input::Kind::file && (input.state.is_raw_data || input.state.gives_only_symbols);
}

/// For such an input. Nothing for `-R` with a folder, which then means `-rpath`.
std::optional<LinkedFile> make_input(const Input& input, const SearchPaths& paths);

}  // namespace inspect::link

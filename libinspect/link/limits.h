// Ceilings on what a link command may ask of us. Each is well above real use; docs/limits.md lists them.
#pragma once

namespace inspect::gc {

/// Response files, or linker scripts, inside one another.
inline constexpr unsigned max_nesting = 32;

/// Response files of one command, or files that one script includes. This ends a file that names another twice over.
inline constexpr unsigned max_included_files = 4096;

/// Tables of one link for which a section with a near name is sought.
inline constexpr unsigned max_name_searches = 256;

}  // namespace inspect::gc

// Ceilings on what a file may ask of us. Each is well above real use; docs/limits.md lists them.
#pragma once

#include "support/bytes.h"

namespace inspect::limits {

/// One unpacked section, or one file read from a pipe.
inline constexpr u64 unpacked_size = u64{16} << 30;

/// Debugging entries, or inlined calls, inside one another.
inline constexpr unsigned entry_depth = 1024;

/// Links followed from an entry to the one that names it. This is what ends a reference cycle.
inline constexpr unsigned reference_chain = 64;

/// The namespaces, classes, functions and blocks around an entry whose name is qualified.
inline constexpr unsigned scope_depth = 128;

/// Archives and universal files inside one another.
inline constexpr unsigned container_depth = 8;

/// Response files or linker scripts inside one another, and how many of them one command may read.
inline constexpr unsigned include_depth = 32;
inline constexpr unsigned included_files = 4096;

/// The lookups that making one index takes.
inline constexpr u64 indexed_runs = u64{1} << 31;

/// One line of text input.
inline constexpr size_t line_length = size_t{1} << 20;

/// Longer names are shown as they are.
inline constexpr size_t mangled_name_length = 16384;

/// A name that would demangle to more is shown as it is.
inline constexpr size_t demangled_name_length = size_t{1} << 20;

/// The parts of a C++ name inside one another.
inline constexpr unsigned name_depth = 512;

/// What demangling one name may cost, in bytes allocated or the like in steps. See demangle/meter.h.
inline constexpr size_t demangling_work = size_t{1} << 26;

}  // namespace inspect::limits

// Ceilings on what a link command may ask of us. Each is well above real use; docs/limits.md lists them.
#pragma once

namespace inspect::link {

/// Tables of one link for which a section with a near name is sought.
inline constexpr unsigned max_name_searches = 256;

/// Patterns inside a script's tables that are checked for an earlier rule which takes their sections.
inline constexpr unsigned max_exposed_patterns = 256;

/// Archives and libraries of one link for whose registrations fixes are tried. Each trial links again in the model.
inline constexpr unsigned max_registration_trials = 8;

/// More `-u` options than this are no longer a precise fix.
inline constexpr unsigned max_named_symbols = 16;

/// The unpacked list of the symbols of one object of GCC's bitcode.
inline constexpr unsigned max_gcc_symbol_bytes = 256U << 20;

/// How deeply a text stub's lists may nest. Real ones go six deep.
inline constexpr unsigned max_stub_depth = 32;

}  // namespace inspect::link

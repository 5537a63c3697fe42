// Each back-reference in a mangled name can double its readable form, so two hundred bytes can ask for terabytes, and
// none of the demanglers has a limit. Each name is therefore weighed before it is printed, or demangled under a meter.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "inspect/error.h"

namespace inspect {

/// One name has several spellings, and each tool knows its own set of schemes.
enum class DemangleStyle {
  /// Every scheme that can be told from the name: Itanium C++, Rust, MSVC, Swift and D.
  standard,
  /// As llvm-symbolizer: `'lambda'(int)`, `(.cold)` and `>>`, and no Swift.
  llvm,
  /// As atos: LLVM's spelling of C++, and Swift's simplified form.
  atos,
  /// As GNU addr2line -C: `{lambda(int)#1}`, `[clone .cold]` and `> >`.
  gnu,
  /// The others of GNU's styles, each of which reads one scheme.
  gnu_v3,
  java,
  gnat,
  dlang,
  rust,
};

/// Whether the name starts as an Itanium C++, Rust or MSVC name does.
inline bool looks_mangled(std::string_view name) {
  // Rust goes on with a capital or a digit. libstdc++ has `_Rb_tree`.
  const bool may_be_rust = name.size() > 2 && name.starts_with("_R") && name[2] <= 'Z';
  return name.starts_with("_Z") || may_be_rust || name.starts_with('?') || name.starts_with("___Z");
}

/// Whether demangle() gives something in the standard style.
bool can_demangle(std::string_view name);

/// A quick test: if it is false, demangle() gives nothing and finds no problem.
bool may_demangle(std::string_view name, DemangleStyle style);

/// The readable form of a name, or nothing. The platform's underscore must already be gone. If there is none for a
/// reason that the user could mend, such as a demangler that is not installed, it is stored in `problem`.
std::optional<std::string> demangle(std::string_view name, DemangleStyle style = DemangleStyle::standard,
                                    Reason* problem = nullptr);

}  // namespace inspect

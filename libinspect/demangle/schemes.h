// One function for each third-party demangler. Each is bounded in time, stack and output, and gives empty text for a
// name that it cannot read. Each throws if the demangler is missing.
#pragma once

#include <string>

namespace inspect {

// LLVM's.
std::string demangle_itanium(const std::string& name);

/// True only if demangle_itanium() would read it. This takes half as long, since it prints nothing.
bool is_short_itanium_name(std::string_view name);
std::string demangle_msvc(const std::string& name);
std::string demangle_rust_v0(const std::string& name);
/// It gives no parameters, and reads no templates.
std::string demangle_d_as_llvm(const std::string& name);

/// Apple's, in the simplified form that atos prints.
std::string demangle_swift(const std::string& name);

// libiberty's. Without that library, the first gives nothing and the others throw.
std::string demangle_itanium_as_gnu(const std::string& name);
std::string demangle_java(const std::string& name);
std::string demangle_d(const std::string& name);
/// As in GNU's tools, a name that is not Ada's comes back in angle brackets.
std::string demangle_ada(const std::string& name);

}  // namespace inspect

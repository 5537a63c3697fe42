#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace inspect {

/// Whether the name starts as an Itanium C++, Rust or MSVC name does.
inline bool looks_mangled(std::string_view name) {
  return name.starts_with("_Z") || name.starts_with("_R") || name.starts_with('?') || name.starts_with("___Z");
}

/// The readable form of a C++, Rust or MSVC name, or nothing. The platform's underscore must already be gone.
std::optional<std::string> demangle(std::string_view name);

}  // namespace inspect

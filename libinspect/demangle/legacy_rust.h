#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace inspect {

/// Rust's older scheme borrows the shape of a C++ nested name, escapes what C++ would not allow, and ends with a
/// hash. Gives the path without the hash, or nothing if the name is not of that kind.
std::optional<std::string> demangle_legacy_rust(std::string_view name);

}  // namespace inspect

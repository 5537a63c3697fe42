// DWARF gives a class no mangled name, so types are matched by their names as each compiler spells them.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace inspect::odr {

/// One spelling for GCC's `pair<long unsigned int const, A<3> >` and Clang's `pair<const unsigned long, A<3U> >`.
/// Where two spellings of one type remain, its definitions are only not compared.
std::string canonical_name(std::string_view name);

/// Whether the name shows that the type belongs to one unit: its template arguments have a lambda, an unnamed type, or
/// something from an unnamed namespace or a function.
bool names_private_type(std::string_view name);

/// Whether `test` holds for any identifier among the template arguments.
bool has_argument(std::string_view name, const std::function<bool(std::string_view identifier)>& test);

/// In `std`, or with a name that only the implementation may use.
bool is_reserved_type(std::string_view qualified_name);

/// `vector` for `vector<int>`.
inline std::string_view without_arguments(std::string_view name) { return name.substr(0, name.find('<')); }

}  // namespace inspect::odr

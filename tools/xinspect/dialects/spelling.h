// One C++ name has several spellings. Each stand-in uses its original's.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace xinspect {

/// `{lambda(int)#1}`, `[clone .cold]` and `> >`.
std::optional<std::string> demangle_as_gnu(std::string_view name);

/// `'lambda'(int)`, `(.cold)` and `>>`.
std::optional<std::string> demangle_as_llvm(std::string_view name);

}  // namespace xinspect

#include "demangle/demangle.h"

#include <llvm/Demangle/Demangle.h>

#include "base/input_limits.h"
#include "demangle/legacy_rust.h"

namespace inspect {

std::optional<std::string> demangle(std::string_view name) {
  if (!looks_mangled(name) || name.size() > limits::mangled_name_length) return std::nullopt;
  if (auto rust = demangle_legacy_rust(name)) return rust;
  // An ELF symbol's version is not part of the mangled name.
  const std::string mangled(name.starts_with('?') ? name : name.substr(0, name.find('@')));
  std::string readable = llvm::demangle(mangled);
  if (readable == mangled) return std::nullopt;
  readable += name.substr(mangled.size());
  return readable;
}

}  // namespace inspect

#include "symbolize/symbol_names.h"

#include <algorithm>
#include <string>

#include "demangle/demangle.h"

namespace inspect {
namespace {

/// Itanium names for the complete, base and unified forms differ in one digit after a C or D.
bool are_variants(std::string_view first, std::string_view second) {
  if (first.size() != second.size() || !first.starts_with("_Z")) return false;
  const auto place = static_cast<size_t>(std::ranges::mismatch(first, second).in1 - first.begin());
  if (place < 2 || place == first.size() || first.substr(place + 1) != second.substr(place + 1)) return false;
  const auto is_variant_digit = [](char digit) { return digit >= '0' && digit <= '5'; };
  const bool follows_marker = first[place - 1] == 'C' || first[place - 1] == 'D' || first.substr(place - 2, 2) == "CI";
  return follows_marker && is_variant_digit(first[place]) && is_variant_digit(second[place]);
}

}  // namespace

std::string_view without_suffix(std::string_view name) {
  if (name.starts_with('?')) return name;
  name = name.substr(0, name.find('@'));
  if (name.find('.') == std::string_view::npos) return name;
  for (const std::string_view suffix : {".cold", ".part.", ".isra.", ".constprop.", ".lto_priv.", ".localalias",
                                        ".llvm.", ".__uniq.", ".abi0", ".specialized.", ".argprom", ".argelim"}) {
    name = name.substr(0, name.find(suffix));
  }
  // GCC numbers nested functions and static locals.
  const size_t dot = name.find_last_not_of("0123456789");
  return dot != std::string_view::npos && dot + 1 < name.size() && name[dot] == '.' ? name.substr(0, dot) : name;
}

bool is_same_function(std::string_view first, std::string_view second) {
  const auto match = [](std::string_view one, std::string_view other) {
    return one == other || are_variants(one, other);
  };
  // Most names have no suffix, and searching for one costs more than the comparison.
  return match(first, second) || match(without_suffix(first), without_suffix(second));
}

bool is_symbol_for(std::string_view symbol, std::string_view name) {
  if (is_same_function(symbol, name)) return true;
  if (!looks_mangled(symbol) || looks_mangled(name)) return false;
  // An operator is spelt in code, and template arguments are mangled apart from the name.
  if (name.starts_with("operator")) return true;
  std::string_view identifier = name.substr(name.starts_with('~') ? 1 : 0);
  identifier = identifier.substr(0, identifier.find('<'));
  const std::string counted =
      (symbol.starts_with('?') ? "" : std::to_string(identifier.size())) + std::string(identifier);
  return symbol.find(counted) != std::string_view::npos;
}

}  // namespace inspect

#include "link/inputs/object_file.h"

#include <algorithm>

namespace inspect::link {
namespace {

/// Rust's older scheme ends each name with `17h`, sixteen digits of a hash, and `E`. Its newer one starts with `_R`.
bool is_rust_symbol(std::string_view name) {
  constexpr size_t hash_length = 20;
  if (name.starts_with("_RN") || name.starts_with("__RN")) return true;
  return name.size() > hash_length && name.ends_with('E') && name.substr(name.size() - hash_length).starts_with("17h");
}

}  // namespace

Producer ObjectFile::read_producer() const {
  return {.is_rust = std::ranges::any_of(read_labels(), is_rust_symbol, &Label::name)};
}

bool holds_objc(const ObjectFile& object) {
  return std::ranges::any_of(object.atoms, [](const Atom& atom) {
    return atom.section.ends_with(",__objc_classlist") || atom.section.ends_with(",__objc_catlist") ||
           atom.section.starts_with("__TEXT,__swift");
  });
}

VersionedName split_version(std::string_view symbol) {
  const size_t at = symbol.find('@');
  if (at == symbol.npos) return {symbol};
  return {symbol.substr(0, at), symbol.substr(symbol.rfind('@') + 1)};
}

[[gnu::flatten]] bool is_ordinary_section(std::string_view name) {
  const auto is_kind = [&](std::string_view kind) {
    return name.starts_with(kind) &&
           (name.size() == kind.size() || name[kind.size()] == '.' || name[kind.size()] == '$');
  };
  return is_kind(".text") || name.starts_with(".debug_") || is_kind(".rodata") || is_kind(".data") || is_kind(".bss") ||
         is_kind(".rdata");
}

}  // namespace inspect::link

#include "symbolize/aliases.h"

#include <algorithm>

#include "debuginfo/dwarf/source.h"
#include "demangle/demangle.h"
#include "symbolize/symbol_names.h"

namespace inspect {
namespace {

/// GNU ld folds nothing. The other linkers of ELF leave their names, which stripping may move to the debug file.
bool shows_gnu_ld(const Binary& file) {
  const Section* comment = file.elf() != nullptr ? file.find_section(".comment") : nullptr;
  if (comment == nullptr || file.find_section(".note.gnu.gold-version") != nullptr) return false;
  const std::string_view tools = as_text(file.contents(*comment));
  return !tools.empty() && std::ranges::none_of(std::array{"Linker:", "LLD", "mold"}, [&](const char* mark) {
    return tools.find(mark) != std::string_view::npos;
  });
}

/// As libraries make them: `__poll`, `__libc_poll` or `_IO_fgets` beside the public name, or `open64` beside `open`.
bool are_names_of_one_function(std::string_view first, std::string_view second) {
  const auto core = [](std::string_view name) {
    name = name.substr(0, name.find('@'));
    name.remove_prefix(std::min(name.size(), name.find_first_not_of('_')));
    return name.substr(0, name.size() - (name.ends_with("64") ? 2 : 0));
  };
  const auto extends = [&](std::string_view longer, std::string_view shorter) {
    return longer.starts_with('_') && core(longer).ends_with("_" + std::string(core(shorter)));
  };
  return core(first) == core(second) || extends(first, second) || extends(second, first);
}

/// The source can give an alias only to a plain C++ function: not to a template, a lambda or a clone. Rust's names have
/// no parameters, and its compiler folds functions and drops their debug info.
bool can_be_cpp_alias(std::string_view name) {
  if (!name.starts_with("_Z") || name.starts_with("_ZZ") || name.find('.') != std::string_view::npos) return false;
  const std::string readable = demangle(without_suffix(name)).value_or("");
  const size_t parameters = readable.find_first_of("(<");
  return parameters != std::string::npos && readable[parameters] == '(';
}

/// GCC's debug info has no mangled name for a static function, or for one in an unnamed namespace.
bool may_have_internal_linkage(const Symbol& symbol) {
  const std::string_view name = symbol.unprefixed_name();
  const auto is_static_mark = [](char mark, char next) { return mark == 'L' && next >= '0' && next <= '9'; };
  return symbol.binding == Binding::local && (name.find("_GLOBAL__N_") != std::string_view::npos ||
                                              std::ranges::adjacent_find(name, is_static_mark) != name.end());
}

}  // namespace

AliasFinder::AliasFinder(const SymbolIndex& symbols, const std::vector<const Binary*>& holders) : symbols_(symbols) {
  ignoring_damage([&] {
    may_linker_fold_ = !shows_gnu_ld(symbols.binary()) &&
                       std::ranges::none_of(holders, [](const Binary* file) { return shows_gnu_ld(*file); });
  });
}

bool AliasFinder::is_alias(const Symbol& symbol, const Frame& function, const LineSource* source) const {
  const std::string_view name = symbol.unprefixed_name();
  const bool is_mangled = looks_mangled(name);
  // GCC and Clang give the one initialiser of a file's thread-local variables a name for each of them.
  if (name.starts_with("_ZTH") || are_names_of_one_function(name, function.function)) return true;
  if (is_mangled && !can_be_cpp_alias(name)) return false;
  if (source == nullptr) return is_alias_by_symbols(symbol);
  // An assembler describes each of a function's names as a function. A linker folds only whole sections.
  if (function.file.ends_with(".S") || function.file.ends_with(".s")) return true;

  const auto* dwarf = dynamic_cast<const dwarf::UnitFunctions*>(source);
  if (const auto* beside = dwarf != nullptr ? dwarf->functions_beside({symbol.address}) : nullptr) {
    if (std::ranges::any_of(*beside, [&](std::string_view other) { return is_symbol_for(name, other); })) return false;
    if (!may_linker_fold_) return true;
  }
  // What is left takes a pass over all of the debug info.
  if (is_mangled && may_have_internal_linkage(symbol)) return false;
  return !is_defined_anywhere(symbol, *source) && (!is_mangled || dwarf == nullptr || describes_all_cpp(*source));
}

bool AliasFinder::is_alias_by_symbols(const Symbol& symbol) const {
  const std::string_view name = symbol.unprefixed_name();
  const bool differs_in_weakness = std::ranges::any_of(
      symbols_.starting_at({symbol.address}),
      [&](const Symbol* other) { return (other->binding == Binding::weak) != (symbol.binding == Binding::weak); });
  if (!looks_mangled(name)) return !may_linker_fold_ || (symbols_.binary().elf() != nullptr && differs_in_weakness);
  // GCC folds static and virtual functions, constructors and destructors, and every inline function is weak.
  const bool is_free_and_public = !name.starts_with("_ZN") && symbol.binding != Binding::local;
  return !may_linker_fold_ && (is_free_and_public || differs_in_weakness);
}

/// Debug info has only one of the variants of a constructor.
bool AliasFinder::is_defined_anywhere(const Symbol& symbol, const LineSource& source) const {
  return std::ranges::any_of(symbols_.starting_at({symbol.address}), [&](const Symbol* other) {
    return is_same_function(other->unprefixed_name(), symbol.unprefixed_name()) &&
           source.defines_function(other->unprefixed_name());
  });
}

/// Where some objects have no debug info, a function that it does not define may have been folded from one of those.
bool AliasFinder::describes_all_cpp(const LineSource& source) const {
  return describes_all_cpp_.get([&] {
    const auto is_defined = [&](const Symbol* symbol) { return source.defines_function(symbol->unprefixed_name()); };
    return std::ranges::all_of(symbols_.all(), [&](const Symbol* symbol) {
      const std::string_view name = symbol->unprefixed_name();
      return symbol->kind != SymbolKind::function || symbol->binding == Binding::local || !name.starts_with("_Z") ||
             name.starts_with("_ZT") || std::ranges::any_of(symbols_.starting_at({symbol->address}), is_defined);
    });
  });
}

}  // namespace inspect

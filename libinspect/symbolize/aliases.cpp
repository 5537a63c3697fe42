#include "symbolize/aliases.h"

#include <algorithm>

#include "demangle/demangle.h"
#include "support/name_set.h"
#include "support/path.h"
#include "symbolize/symbol_names.h"

namespace inspect {
namespace {

/// GNU ld folds nothing. The other linkers of ELF leave their names, which stripping may move to the debug file.
LinkerFolding folding_shown_by(const Binary& file) {
  if (file.elf() == nullptr) return LinkerFolding::possible;
  if (file.find_section(".note.gnu.gold-version") != nullptr) return LinkerFolding::possible;
  const Section* comment = file.find_section(".comment");
  const std::string_view tools = comment != nullptr ? as_text(file.contents(*comment)) : std::string_view();
  const auto is_shown = [&](const char* mark) { return tools.find(mark) != std::string_view::npos; };
  if (std::ranges::any_of(std::array{"Linker:", "LLD", "mold"}, is_shown)) return LinkerFolding::possible;
  return tools.empty() ? LinkerFolding::unknown : LinkerFolding::never;
}

/// The sources of an ELF file's objects, sorted. The C library's start-up files have no section that a linker folds.
std::vector<std::string_view> object_sources_of(const Binary& file) {
  std::vector<std::string_view> names;
  if (file.elf() == nullptr) return names;
  for (const Symbol& symbol : file.symbols()) {
    if (symbol.kind != SymbolKind::marker || symbol.section != Symbol::no_section) continue;
    const std::string_view name = base_name(symbol.name());
    if (!is_among(name, {"", "crtstuff.c", "crt1.o", "Scrt1.o", "crti.o", "crtn.o", "crtbegin.c", "crtend.c"}))
      names.push_back(name);
  }
  std::ranges::sort(names);
  return names;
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

AliasFinder::AliasFinder(const SymbolIndex& symbols, const std::vector<const Binary*>& holders)
    : symbols_(symbols), files_(holders) {
  files_.insert(files_.begin(), &symbols.binary());
  for (const Binary* file : files_) {
    if (folding_ == LinkerFolding::unknown) ignoring_damage([&] { folding_ = folding_shown_by(*file); });
  }
}

bool AliasFinder::is_alias(const Symbol& symbol, const Frame& function, const LineSource* source) const {
  const std::string_view name = symbol.unprefixed_name();
  const bool is_mangled = looks_mangled(name);
  // GCC and Clang give the one initialiser of a file's thread-local variables a name for each of them.
  if (name.starts_with("_ZTH")) return true;
  // Functions such as `hash` and `hash64` may be folded too, so spelling counts only where nothing points to that.
  // GCC folds static functions itself, and with symbols alone only glibc's prefix tells a local alias from those.
  const bool may_be_static = source == nullptr && symbol.binding == Binding::local && !name.starts_with("__GI_");
  const bool is_spelt_alike =
      folding_ != LinkerFolding::possible && !may_be_static && are_names_of_one_function(name, function.function);
  if (is_spelt_alike && (is_mangled || source == nullptr)) return true;
  if (is_mangled && !can_be_cpp_alias(name)) return false;
  if (source == nullptr) return is_alias_by_symbols(symbol);

  const auto* dwarf = dynamic_cast<const dwarf::UnitFunctions*>(source);
  const auto* beside = dwarf != nullptr ? dwarf->functions_beside({symbol.address}) : nullptr;
  const auto is_own = [&](std::string_view other) { return is_symbol_for(name, other); };
  const bool is_defined_beside = beside != nullptr && std::ranges::any_of(*beside, is_own);
  // An assembler folds nothing, and describes each of a function's names as a function.
  const bool is_assembly = function.file.ends_with(".S") || function.file.ends_with(".s");
  if (is_defined_beside) return is_assembly;
  if (is_spelt_alike) return true;
  if (folding_ == LinkerFolding::never && (beside != nullptr || is_assembly)) return true;

  // What is left takes a pass over all of the debug info.
  if (is_mangled && may_have_internal_linkage(symbol)) return false;
  if (dwarf != nullptr && folding_ != LinkerFolding::never && !describes_every_object(*dwarf)) return false;
  return !is_defined_anywhere(symbol, *source);
}

bool AliasFinder::is_alias_by_symbols(const Symbol& symbol) const {
  if (folding_ == LinkerFolding::possible) return false;
  // GCC folds no function that can be replaced. With no mark of a linker, this is how a C library names its functions.
  const bool differs_in_weakness = std::ranges::any_of(
      symbols_.starting_at({symbol.address}),
      [&](const Symbol* other) { return (other->binding == Binding::weak) != (symbol.binding == Binding::weak); });
  const std::string_view name = symbol.unprefixed_name();
  if (folding_ == LinkerFolding::unknown) return differs_in_weakness && !looks_mangled(name);
  // GCC folds static and virtual functions, constructors and destructors, and every inline function is weak.
  return differs_in_weakness || (!name.starts_with("_ZN") && symbol.binding != Binding::local);
}

/// Debug info has only one of the variants of a constructor.
bool AliasFinder::is_defined_anywhere(const Symbol& symbol, const LineSource& source) const {
  return std::ranges::any_of(symbols_.starting_at({symbol.address}), [&](const Symbol* other) {
    return is_same_function(other->unprefixed_name(), symbol.unprefixed_name()) &&
           source.defines_function(other->unprefixed_name());
  });
}

/// Otherwise a function that the debug info does not define may have been folded from an object that has none.
bool AliasFinder::describes_every_object(const dwarf::UnitFunctions& dwarf) const {
  return describes_every_object_.get([&] {
    std::vector<std::string_view> sources;
    for (const Binary* file : files_) {
      if (sources.empty()) ignoring_damage([&] { sources = object_sources_of(*file); });
    }
    return !sources.empty() && std::ranges::includes(dwarf.unit_names(), sources);
  });
}

}  // namespace inspect

#include "commands/info_symbols.h"

#include <algorithm>

#include "demangle/demangle.h"
#include "link/script/patterns.h"
#include "object/linkage.h"
#include "object/section_storage.h"

namespace xinspect::info_command {
namespace {

using namespace inspect;

/// An entry of any of the lists, with what they are filtered and sorted by.
template <typename Entry>
struct Listed {
  Entry entry;
  std::string name;
  u64 address = 0;
  u64 size = 0;
  std::optional<std::string> demangled;

  const std::string& shown() const { return demangled ? *demangled : name; }
};

/// An ELF symbol's version stays as it is, after the name.
std::optional<std::string> demangled_symbol(const Binary& binary, std::string_view name) {
  const bool has_prefix = binary.format() == Format::macho || name.starts_with("__Z");
  if (has_prefix && name.starts_with('_')) name.remove_prefix(1);
  const size_t end = name.starts_with('?') ? name.size() : std::min(name.find('@'), name.size());
  std::optional<std::string> readable = demangle(name.substr(0, end));
  if (readable) *readable += name.substr(end);
  return readable;
}

bool passes(const std::vector<std::string>& filters, std::string_view name) {
  return std::ranges::any_of(filters, [&](const std::string& filter) {
    return name.find(filter) != name.npos || (link::has_wildcard(filter) && link::matches_glob(filter, name));
  });
}

template <typename Entry>
std::vector<Listed<Entry>> arranged(std::vector<Listed<Entry>> list, const Binary& binary, const NameOptions& options) {
  if (options.demangles) {
    for (Listed<Entry>& item : list) item.demangled = demangled_symbol(binary, item.name);
  }
  std::erase_if(list, [&](const Listed<Entry>& item) {
    return !options.filters.empty() && !passes(options.filters, item.name) && !passes(options.filters, item.shown());
  });
  if (options.order == "name") std::ranges::stable_sort(list, {}, &Listed<Entry>::shown);
  if (options.order == "address") std::ranges::stable_sort(list, {}, &Listed<Entry>::address);
  if (options.order == "size") std::ranges::stable_sort(list, std::greater(), &Listed<Entry>::size);
  return list;
}

/// `$a`, `$t`, `$x` and `$d` say where code of each kind and data start. RISC-V's may name its extensions.
bool is_mapping_symbol(const Binary& binary, const Symbol& symbol) {
  const Cpu cpu = binary.arch().cpu();
  const std::string_view name = symbol.name();
  if (binary.format() != Format::elf || (cpu != Cpu::arm && cpu != Cpu::arm64 && cpu != Cpu::riscv)) return false;
  if (symbol.binding != Binding::local || name.size() < 2 || name[0] != '$') return false;
  const bool is_whole = name.size() == 2 || name[2] == '.' || name.starts_with("$xrv");
  return is_whole && std::string_view("atxd").find(name[1]) != name.npos;
}

std::vector<Listed<Symbol>> list_symbols(const Binary& binary, const NameOptions& options) {
  std::vector<Listed<Symbol>> list;
  for (const Symbol& symbol : binary.symbols()) {
    if (symbol.name().empty() || is_mapping_symbol(binary, symbol)) continue;
    u64 address = symbol.address;
    if (symbol.section != Symbol::no_section) {
      const Section& section = binary.sections()[symbol.section];
      address += section.file_address - section.address;
    }
    list.push_back({symbol, std::string(symbol.name()), address, symbol.size, {}});
  }
  // In ELF and Mach-O the imports are undefined symbols already.
  for (const Import& import : binary.format() == Format::pe ? read_imports(binary) : std::vector<Import>()) {
    const Symbol symbol{.kind = SymbolKind::undefined, .binding = Binding::global};
    if (!import.name.empty()) list.push_back({symbol, std::string(import.name), 0, 0, {}});
  }
  return arranged(std::move(list), binary, options);
}

std::vector<Listed<Import>> list_imports(const Binary& binary, const NameOptions& options) {
  std::vector<Listed<Import>> list;
  for (const Import& import : read_imports(binary)) list.push_back({import, std::string(import.name), 0, 0, {}});
  return arranged(std::move(list), binary, options);
}

std::vector<Listed<Export>> list_exports(const Binary& binary, const NameOptions& options) {
  std::vector<Listed<Export>> list;
  for (const Export& entry : read_exports(binary))
    list.push_back({entry, entry.name, entry.address.value_or(0), 0, {}});
  return arranged(std::move(list), binary, options);
}

template <typename Entry>
Json& add_named(Json& list, const Listed<Entry>& item, const NameOptions& options) {
  Json& entry = list.emplace_back(Json{{"name", json_text_or_null(item.name)}});
  if (options.demangles) entry["demangled"] = item.demangled ? Json(*item.demangled) : Json();
  return entry;
}

template <typename Entry>
std::string name_or_ordinal(const Listed<Entry>& item) {
  return item.name.empty() ? fmt::format("ordinal {}", item.entry.ordinal.value_or(0)) : item.shown();
}

}  // namespace

Json symbols_json(const Binary& binary, const NameOptions& options) {
  Json list = Json::array();
  for (const Listed<Symbol>& item : list_symbols(binary, options)) {
    const Symbol& symbol = item.entry;
    const bool is_placed = symbol.kind != SymbolKind::undefined && symbol.kind != SymbolKind::common;
    Json& entry = add_named(list, item, options);
    entry["address"] = is_placed ? json_address(item.address) : Json();
    entry["size"] = symbol.size != 0 ? Json(symbol.size) : Json();
    entry["kind"] = name_of(symbol.kind);
    entry["binding"] = name_of(symbol.binding);
    entry["section"] =
        symbol.section == Symbol::no_section ? Json() : json_text_or_null(full_name(binary.sections()[symbol.section]));
  }
  return list;
}

Json imports_json(const Binary& binary, const NameOptions& options) {
  Json list = Json::array();
  for (const Listed<Import>& item : list_imports(binary, options)) {
    Json& entry = add_named(list, item, options);
    entry["library"] = json_text_or_null(item.entry.library);
    entry["version"] = json_text_or_null(item.entry.version);
    entry["weak"] = item.entry.is_weak;
    if (item.entry.ordinal) entry["ordinal"] = *item.entry.ordinal;
  }
  return list;
}

Json exports_json(const Binary& binary, const NameOptions& options) {
  Json list = Json::array();
  for (const Listed<Export>& item : list_exports(binary, options)) {
    Json& entry = add_named(list, item, options);
    entry["address"] = item.entry.address ? json_address(item.address) : Json();
    entry["version"] = json_text_or_null(item.entry.version);
    entry["weak"] = item.entry.is_weak;
    if (!item.entry.version.empty()) entry["default_version"] = item.entry.is_default_version;
    if (item.entry.ordinal) entry["ordinal"] = *item.entry.ordinal;
    if (!item.entry.forwarded_to.empty()) entry["forwarded_to"] = item.entry.forwarded_to;
  }
  return list;
}

void print_symbols(const Binary& binary, const NameOptions& options) {
  const std::vector<Listed<Symbol>> list = list_symbols(binary, options);
  print(Tone::faint, "  {:>18} {:>12}  {}", "address", "size", list.empty() ? "no symbols" : "symbol");
  for (const Listed<Symbol>& item : list) {
    print("  {:>#18x} {:>12}  {:<6} {:<9} {}", item.address, item.size, name_of(item.entry.binding),
          name_of(item.entry.kind), item.shown());
  }
}

void print_imports(const Binary& binary, const NameOptions& options) {
  const std::vector<Listed<Import>> list = list_imports(binary, options);
  print(Tone::faint, "  {:<31}  {}", "library", list.empty() ? "no imports" : "import");
  for (const Listed<Import>& item : list) {
    const Import& import = item.entry;
    print("  {:<31}  {}{}{}{}", import.library.empty() ? "(any)" : import.library, name_or_ordinal(item),
          import.version.empty() ? "" : "@", import.version, import.is_weak ? "  weak" : "");
  }
}

void print_exports(const Binary& binary, const NameOptions& options) {
  const std::vector<Listed<Export>> list = list_exports(binary, options);
  print(Tone::faint, "  {:>18}  {}", "address", list.empty() ? "no exports" : "export");
  for (const Listed<Export>& item : list) {
    const Export& entry = item.entry;
    const std::string_view mark = entry.is_default_version ? "@@" : "@";
    print("  {:>18}  {}{}{}{}{}", entry.address ? fmt::format("{:#x}", item.address) : "", name_or_ordinal(item),
          entry.version.empty() ? "" : mark, entry.version, entry.is_weak ? "  weak" : "",
          entry.forwarded_to.empty() ? "" : "  is " + entry.forwarded_to);
  }
}

}  // namespace xinspect::info_command

#include "link/inputs/pe_driver.h"

#include <algorithm>
#include <utility>

#include "formats/coff/constants.h"
#include "support/name_set.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect::link {
namespace {

std::string with_library_extension(const std::string& name) {
  return base_name(name).find('.') == std::string_view::npos ? name + ".lib" : name;
}

/// `name@8` for stdcall, `@name@8` for fastcall, and `?name@@Y…` for a C++ function.
bool is_decorated_form(std::string_view symbol, const std::string& name) {
  if (symbol.find('@') == symbol.npos) return false;
  return symbol.starts_with("_" + name + "@") || symbol.starts_with("@" + name + "@") ||
         symbol.starts_with("?" + name + "@@Y");
}

}  // namespace

PeDriver::PeDriver(Link& link, const Linker& linker, Resolver& resolver)
    : link_(link), graph_(link.graph), options_(link.options), linker_(linker), resolver_(resolver) {
  obey(options_);
  for (const std::string& path : options_.pe.module_definitions) {
    for (std::string& name : read_module_exports(read_text_file(path))) new_exports_.push_back(std::move(name));
  }
}

void PeDriver::obey(const Options& directives) {
  const PeOptions& pe = directives.pe;
  for (const std::string& name : pe.ignored_libraries) named_libraries_.insert(to_lower(with_library_extension(name)));
  for (const std::string& name : options_.pe.uses_default_libraries ? pe.default_libraries : FilePaths()) {
    const std::string library = with_library_extension(name);
    if (named_libraries_.insert(to_lower(library)).second) new_libraries_.push_back(library);
  }
  for (const auto& [name, target] : pe.alternate_names) {
    resolver_.add_alias(graph_.intern_copy(name), graph_.intern_copy(target));
  }
  new_exports_.insert(new_exports_.end(), pe.exports.begin(), pe.exports.end());
}

FilePaths PeDriver::follow_directives() {
  is_followed_.resize(graph_.files.size());
  for (size_t index = 0; index < is_followed_.size(); ++index) {
    if (is_followed_[index] || !graph_.files[index].is_loaded()) continue;
    is_followed_[index] = true;
    Options directives = parse_microsoft_options(split_windows_words(graph_.files[index].object->directives));
    for (const std::string& name : directives.unexported) link_.script.versions.local.add(name, true);
    if (!linker_.rules().obeys_all_directives) {
      obey({.pe = {.exports = std::move(directives.pe.exports)}});
      continue;
    }
    obey(directives);
    for (const std::string& name : directives.undefined) force(graph_.intern_copy(name));
    if (options_.entry.empty()) options_.entry = directives.entry;
    if (options_.pe.subsystem.empty()) options_.pe.subsystem = directives.pe.subsystem;
  }
  return std::exchange(new_libraries_, {});
}

void PeDriver::ask_for_roots() {
  choose_entry();
  for (const std::string& name : std::exchange(new_exports_, {})) {
    // MinGW's linkers export every symbol of a DLL only if nothing names an export.
    options_.exports_only_listed |= !options_.exports_all;
    resolver_.want(link_.named_exports.emplace_back(find_decorated(name)));
  }
  if (!linker_.rules().obeys_all_directives) return;
  force_if_available("_load_config_used");
  if (options_.pe.delays_loading) force_if_available("__delayLoadHelper2");
  // Without the C runtime there is no start-up code to call the program's own entry.
  if (link_.unread_libraries.empty()) return;
  for (const char* name : {"main", "wmain", "WinMain", "wWinMain", "DllMain"}) force_if_available(name);
}

void PeDriver::extract_optional_symbols() {
  for (const std::string& name : options_.undefined) {
    const u32 global = graph_.find(name);
    if (is_available(global) && graph_.globals[global].definition == Definition::undefined) force(global);
  }
  resolver_.search_archives();
}

void PeDriver::choose_entry() {
  if (!options_.pe.has_entry || options_.output == OutputKind::relocatable) return;
  std::string& entry = options_.entry.empty() ? options_.default_entry : options_.entry;
  if (entry.empty()) entry = default_entry();
  if (!linker_.has_microsoft_options() && is_available(graph_.find(entry))) return resolver_.want(graph_.find(entry));
  const u32 global = find_decorated(entry);
  entry = graph_.globals[global].name;
  resolver_.want(global);
}

std::string PeDriver::default_entry() const {
  if (options_.output == OutputKind::library) return "_DllMainCRTStartup";
  const auto is_defined = [&](const std::string& name) {
    return std::ranges::any_of(graph_.globals, [&](const Global& global) {
      const bool has_name = global.name == name || global.name == "_" + name || is_decorated_form(global.name, name);
      return global.is_defined_here() && has_name;
    });
  };
  const std::string& subsystem = options_.pe.subsystem;
  const bool has_windows = subsystem.empty() ? !is_defined("main") && !is_defined("wmain") &&
                                                   (is_defined("WinMain") || is_defined("wWinMain"))
                                             : subsystem == "windows";
  const std::string function = has_windows ? "WinMain" : "main";
  return (is_defined("w" + function) && !is_defined(function) ? "w" : "") + function + "CRTStartup";
}

void PeDriver::force(u32 global) {
  link_.forced_symbols.push_back(global);
  graph_.globals[global].is_mentioned = true;
  resolver_.want(global);
}

void PeDriver::force_if_available(const std::string& name) {
  const u32 global = find_decorated(name);
  if (is_available(global) && std::ranges::count(link_.forced_symbols, global) == 0) force(global);
}

bool PeDriver::is_available(u32 global) const { return global != none && graph_.globals[global].file != none; }

bool PeDriver::is_x86() const {
  const auto first =
      std::ranges::find_if(graph_.files, [](const LinkedFile& file) { return file.object->target != 0; });
  return first != graph_.files.end() && first->object->target == coff::machine::x86;
}

u32 PeDriver::find_decorated(const std::string& name) {
  if (const u32 global = is_x86() ? graph_.find("_" + name) : none; is_available(global)) return global;
  if (const u32 global = graph_.find(name); is_available(global)) return global;
  for (u32 global = 0; global < graph_.globals.size(); ++global) {
    if (is_available(global) && is_decorated_form(graph_.globals[global].name, name)) return global;
  }
  return graph_.intern_copy(name);
}

SymbolNames read_module_exports(std::string_view text) {
  SymbolNames exports;
  bool is_in_exports = false;
  for (const std::string& line : split_lines(text)) {
    Words words = split_windows_words(std::string_view(line).substr(0, line.find(';')));
    if (words.empty()) continue;
    if (is_among(words[0], {"DESCRIPTION", "EXPORTS", "HEAPSIZE", "IMPORTS", "LIBRARY", "NAME", "SECTIONS", "STACKSIZE",
                            "STUB", "VERSION"})) {
      is_in_exports = words[0] == "EXPORTS";
      words.erase(words.begin());
    }
    if (!is_in_exports || words.empty()) continue;
    // In `name = internal` the spaces are optional. MinGW's `name == imported` renames no symbol.
    const std::string entry = join(words, " ");
    const size_t equals = entry.find('=');
    const bool has_internal_name = equals != entry.npos && equals != entry.find("==");
    const std::string_view rest = trim(std::string_view(entry).substr(has_internal_name ? equals + 1 : 0));
    exports.emplace_back(rest.substr(0, rest.find_first_of(" =")));
  }
  return exports;
}

}  // namespace inspect::link

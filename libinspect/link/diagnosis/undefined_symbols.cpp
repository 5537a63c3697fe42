#include "link/diagnosis/undefined_symbols.h"

#include <algorithm>

#include "formats/archive/file.h"
#include "link/diagnosis/key_function.h"
#include "link/diagnosis/known_symbols.h"
#include "link/diagnosis/library_search.h"
#include "link/diagnosis/limits.h"
#include "link/inputs/atom_names.h"
#include "link/inputs/toolchain.h"
#include "link/tables/bounds.h"
#include "object/open.h"
#include "support/name_set.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect::link {
namespace {

/// A symbol, taken apart so that two spellings of one function can be matched.
struct SourceName {
  SourceName(std::string_view symbol, Format format) : full(readable(symbol)), is_mangled(full != symbol) {
    if (!is_mangled) {
      if (symbol.starts_with(import_prefix)) symbol.remove_prefix(import_prefix.size());
      if (format != Format::elf && symbol.starts_with('_')) symbol.remove_prefix(1);
      // ELF puts a version after `@`, and Windows the size of a __stdcall function's arguments.
      qualified = symbol.substr(0, symbol.find('@', 1));
      return;
    }
    qualified = full.substr(0, full.find('('));
    if (const size_t tag = qualified.find("[abi:"); tag != qualified.npos && qualified.ends_with(']'))
      qualified.resize(tag);
    // Microsoft's names also hold the return type and the calling convention.
    if (symbol.starts_with('?')) qualified.erase(0, qualified.rfind(' ') + 1);
  }

  std::string_view identifier() const { return std::string_view(qualified).substr(qualified.rfind(':') + 1); }

  /// libstdc++'s two ABIs and libc++ each leave a mark in the names of the standard library's types.
  std::string abi_marks() const {
    std::string marks;
    for (const std::string_view mark : {"__cxx11::", "__1::", "__ndk1::", "__debug::"}) {
      if (full.find(mark) != full.npos) marks += mark;
    }
    const size_t tag = full.find("[abi:");
    return tag == full.npos ? marks : marks + full.substr(tag, full.find(']', tag) - tag);
  }

  std::string full;
  bool is_mangled = false;
  std::string qualified;
};

bool is_cxx_runtime(const LinkedFile& file) {
  return is_among(base_name(file.path), {starting("libstdc++"), starting("libc++"), starting("libsupc++")});
}

class UndefinedExplainer {
 public:
  UndefinedExplainer(const Collection& collection, const std::vector<UndefinedSymbol>& symbols)
      : collection_(collection), link_(collection.link), graph_(link_.graph) {
    for (const UndefinedSymbol& symbol : symbols) open_.emplace(symbol.name, &symbol);
  }

  /// Each step takes the symbols that it explains from those that are open, so the surest come first.
  void explain() {
    for (const LinkedFile& file : graph_.files) find_unusable_definitions(file);
    for (const LinkedFile& file : link_.ignored_files) find_ignored_definitions(file);
    settle([&](const UndefinedSymbol& symbol) { return symbol.failure->cause == FailureCause::hidden_reference; });
    settle([&](const UndefinedSymbol& symbol) {
      return is_bare_metal() && is_system_call(symbol.name) && explain_by_name(*symbol.failure, link_.format());
    });
    for (const LinkedFile& file : graph_.files) {
      if (!open_.empty() && !is_toolchain_file(file.path)) ignoring_damage([&] { find_local_definitions(file); });
    }
    size_t searches = 0;
    settle(
        [&](const UndefinedSymbol& symbol) { return ++searches <= max_near_name_searches && find_near_name(symbol); });
    settle([&](const UndefinedSymbol& symbol) { return lacks_runtime(symbol); });
    find_files_not_named();
    settle([&](const UndefinedSymbol& symbol) { return explain_without_definition(symbol); });
  }

 private:
  template <typename Explains>
  void settle(Explains explains) {
    std::erase_if(open_, [&](const auto& entry) { return explains(*entry.second); });
  }

  static bool blame(const UndefinedSymbol& symbol, FailureCause cause, std::string file, std::string other = "") {
    symbol.failure->cause = cause;
    symbol.failure->other_file = std::move(file);
    symbol.failure->other_symbol = std::move(other);
    return true;
  }

  bool is_bare_metal() const { return link_.format() == Format::elf && !link_.has_libraries; }

  void find_unusable_definitions(const LinkedFile& file) {
    for (const FileSymbol& definition : file.object->symbols) {
      const auto found = definition.definition == Definition::undefined ? open_.end() : open_.find(definition.name);
      if (found != open_.end() && explain_unusable(*found->second, file, definition)) open_.erase(found);
    }
  }

  void find_ignored_definitions(const LinkedFile& file) {
    for (const FileSymbol& definition : file.object->symbols) {
      const auto found = definition.definition == Definition::undefined ? open_.end() : open_.find(definition.name);
      if (found != open_.end() && blame(*found->second, FailureCause::other_architecture, file.path))
        open_.erase(found);
    }
  }

  bool explain_unusable(const UndefinedSymbol& symbol, const LinkedFile& file, const FileSymbol& definition) const {
    const bool is_library = file.object->kind == ObjectKind::library;
    const Global global = symbol.global == none ? Global() : graph_.globals[symbol.global];
    if (is_library && (global.is_hidden || symbol.failure->cause == FailureCause::hidden_reference)) {
      return blame(symbol, FailureCause::hidden_reference, file.path);
    }
    if (!file.member.empty() && !is_toolchain_file(file.path) && lacks_index_entry(file.path, symbol.name)) {
      return blame(symbol, FailureCause::archive_index_incomplete, file.path, file.member);
    }
    if (file.is_loaded() && definition.is_hidden && global.needed_by != none) {
      return blame(symbol, FailureCause::hidden_definition, file.name());
    }
    if (file.is_loaded() && file.object->is_bitcode()) {
      const bool is_unread = file.object->kind == ObjectKind::gcc_bitcode && !collection_.rules.runs_gcc_plugin;
      if (is_unread) symbol.failure->notes.push_back({Note::Kind::unread_gcc_bitcode, file.name()});
      return is_unread || blame(symbol, FailureCause::dropped_by_lto, file.name());
    }
    return !file.is_loaded() && collection_.rules.extraction == Extraction::in_order &&
           blame(symbol, FailureCause::library_order, file.path);
  }

  static bool lacks_index_entry(const std::string& path, std::string_view name) {
    const auto file = MappedFile::open(path, PathOrigin::recorded);
    return archive::File::matches(file->bytes()) &&
           tables_of_archive(file->bytes()).find(std::string(name) + '\0') == std::string_view::npos;
  }

  void find_local_definitions(const LinkedFile& file) {
    const auto take = [&](std::string_view name, FailureCause cause) {
      auto found = open_.find(name);
      // A static C++ function has an `L` in its mangled name.
      const size_t mark = name.find("_ZL");
      if (found == open_.end() && mark <= 1) found = open_.find(std::string(name).erase(mark + 2, 1));
      if (found == open_.end()) return;
      blame(*found->second, cause, file.name());
      open_.erase(found);
    };
    if (file.object->kind != ObjectKind::library) {
      for (const Label& label : file.object->read_labels()) {
        const auto is_it = [&](const FileSymbol& global) { return global.name == label.name; };
        const bool may_match = open_.contains(label.name) || label.name.find("_ZL") <= 1;
        if (may_match && std::ranges::none_of(file.object->symbols, is_it))
          take(label.name, FailureCause::static_definition);
      }
      return;
    }
    const BinaryPtr library = open_binary({.file = file.storage, .bytes = file.bytes, .path = file.path});
    for (const Symbol& symbol : library->symbols()) {
      if (symbol.kind == SymbolKind::undefined) continue;
      // A global symbol that the model does not see is one that the library keeps for old programs.
      const std::string_view name = symbol.name().substr(0, symbol.name().find('@', 1));
      if (symbol.binding != Binding::local && link_.format() == Format::elf) take(name, FailureCause::other_version);
    }
    for (const Symbol& symbol : library->symbols()) {
      if (symbol.kind != SymbolKind::undefined) take(symbol.name(), FailureCause::hidden_definition);
    }
  }

  bool find_near_name(const UndefinedSymbol& symbol) const {
    const SourceName wanted(symbol.name, link_.format());
    // The standard library has many overloads, and a symbol of its own is missing for other reasons.
    if (wanted.qualified.starts_with("std::") || wanted.qualified.starts_with("operator ")) return false;
    const std::string_view identifier = wanted.identifier().substr(wanted.identifier().starts_with('~') ? 1 : 0);
    for (const LinkedFile& file : graph_.files) {
      const bool is_toolchains = is_toolchain_file(file.path);
      for (const FileSymbol& other : file.object->symbols) {
        if (other.definition == Definition::undefined || other.name == symbol.name ||
            other.name.find(identifier) == other.name.npos) {
          continue;
        }
        const SourceName offered(other.name, link_.format());
        if (offered.qualified != wanted.qualified) continue;
        const FailureCause cause = difference_between(wanted, offered);
        if (is_toolchains && cause == FailureCause::other_signature) continue;
        return blame(symbol, cause, file.name(), offered.full);
      }
    }
    return false;
  }

  FailureCause difference_between(const SourceName& wanted, const SourceName& offered) const {
    if (wanted.is_mangled != offered.is_mangled) return FailureCause::other_linkage;
    if (!wanted.is_mangled && link_.format() == Format::elf) return FailureCause::other_version;
    return wanted.abi_marks() != offered.abi_marks() ? FailureCause::other_abi : FailureCause::other_signature;
  }

  /// Naming such a runtime as a library may link, and leaves out what the driver adds to start it.
  bool lacks_runtime(const UndefinedSymbol& symbol) const {
    Failure guess{.symbol = symbol.failure->symbol};
    return explain_by_name(guess, link_.format()) && guess.cause == FailureCause::instrumented &&
           blame(symbol, guess.cause, "", guess.other_symbol);
  }

  void find_files_not_named() {
    SymbolSet wanted;
    for (const auto& [name, symbol] : open_) {
      if (!name.empty() && name != "main" && name != "_main") wanted.insert(name);
    }
    for (const auto& [name, provider] : find_providers(link_, collection_.linker, std::move(wanted))) {
      const bool is_object = provider.path.ends_with(".o") || provider.path.ends_with(".obj");
      const FailureCause cause = is_object                                       ? FailureCause::object_not_named
                                 : is_among(provider.library, {"stdc++", "c++"}) ? FailureCause::cxx_runtime_not_named
                                                                                 : FailureCause::library_not_named;
      blame(*open_.at(name), cause, provider.path, provider.library);
      open_.erase(name);
    }
  }

  bool explain_without_definition(const UndefinedSymbol& symbol) const {
    Failure& failure = *symbol.failure;
    const Global global = symbol.global == none ? Global() : graph_.globals[symbol.global];
    for (const Assignment& assignment : link_.script.assignments) {
      if (link_.script.has_layout && assignment.symbol != symbol.name && is_near(assignment.symbol, symbol.name)) {
        return blame(symbol, FailureCause::script_symbol, assignment.place, assignment.symbol);
      }
    }
    if (symbol.is_only_in_dead_code) return blame(symbol, FailureCause::dead_code, "");
    if (!symbol.unused_function.empty())
      return blame(symbol, FailureCause::dead_code, "", readable(symbol.unused_function));
    if (global.needed_by != none && !global.is_required) return blame(symbol, FailureCause::needed_by_library, "");
    // The libraries have been searched, so only a cause that names none can still apply.
    Failure guess{.symbol = failure.symbol};
    explain_by_name(guess, link_.format());
    const bool is_scripts = guess.cause == FailureCause::script_symbol && is_bare_metal();
    if (is_scripts) failure.cause = guess.cause;
    if (guess.cause == FailureCause::cxx_runtime_not_named && !collection_.linker.has_microsoft_options() &&
        std::ranges::none_of(graph_.files, is_cxx_runtime)) {
      return blame(symbol, guess.cause, "", guess.other_symbol);
    }
    if (guess.cause == FailureCause::key_function) explain_missing_class_table(graph_, symbol.name, failure);
    return true;
  }

  const Collection& collection_;
  const Link& link_;
  const Graph& graph_;
  std::map<std::string_view, const UndefinedSymbol*> open_;
};

}  // namespace

void explain_undefined_symbols(const Collection& collection, const std::vector<UndefinedSymbol>& symbols) {
  if (!symbols.empty()) UndefinedExplainer(collection, symbols).explain();
}

}  // namespace inspect::link

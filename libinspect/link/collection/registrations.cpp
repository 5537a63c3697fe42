#include "link/collection/registrations.h"

#include <algorithm>
#include <map>

#include "link/collection/constructors.h"
#include "link/collection/replacements.h"
#include "link/inputs/toolchain.h"
#include "support/error.h"
#include "support/name_set.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect::link {
namespace {

class RegistrationFinder {
 public:
  explicit RegistrationFinder(const Collection& collection)
      : collection_(collection), graph_(collection.link.graph), replacements_(graph_) {}

  std::vector<RegistrationGroup> find() {
    std::set<std::string_view> used_archives;
    for (u32 index = 0; index < graph_.files.size(); ++index) {
      const LinkedFile& file = graph_.files[index];
      if (file.is_loaded() && !file.member.empty()) used_archives.insert(file.path);
      if (file.is_loaded() || file.object->kind != ObjectKind::object || file.object->atoms.empty()) continue;
      with_context(file.name(), [&] { examine_member(index); });
    }
    find_unneeded_libraries();
    if (collection_.link.format() == Format::coff) find_tls_callbacks();

    std::vector<RegistrationGroup> groups;
    for (auto& [key, registrations] : found_) {
      const auto& [path, kind] = key;
      const bool is_archive = !graph_.files[registrations[0].file].member.empty();
      groups.push_back({kind, path, std::move(registrations), is_archive && !used_archives.contains(path),
                        is_installed_library(path)});
    }
    return groups;
  }

 private:
  void add(RegistrationKind kind, u32 file, std::string_view symbol = "") {
    found_[{graph_.files[file].path, kind}].push_back({file, symbol});
  }

  void examine_member(u32 index) {
    const LinkedFile& member = graph_.files[index];
    const auto [is_toolchains, is_new] = is_toolchains_.try_emplace(member.path);
    if (is_new) is_toolchains->second = is_toolchain_file(member.path);
    if (is_toolchains->second || is_alternative(member)) return;
    const auto add_unless_copied = [&](RegistrationKind kind, std::string_view symbol) {
      if (!replacements_.is_replaced(member.first_atom)) add(kind, index, symbol);
    };
    if (const auto constructor = find_registering_constructor(graph_, *member.object)) {
      add_unless_copied(RegistrationKind::constructor, *constructor);
    }
    if (const auto category = find_objc_registration(*member.object)) {
      add_unless_copied(RegistrationKind::objc_category, *category);
    }
    for (const FileSymbol& symbol : member.object->symbols) {
      if (loses_to_weak_default(symbol)) add_unless_copied(RegistrationKind::weak_default, symbol.name);
    }
  }

  /// Null if the link has no definition that the member's could clash with or override.
  const Global* rival_of(const FileSymbol& symbol) const {
    const u32 global = symbol.definition == Definition::strong ? graph_.find(symbol.name) : none;
    if (global == none || graph_.globals[global].atom == none) return nullptr;
    // Every copy of a COMDAT is as good as another.
    return graph_.atoms[graph_.globals[global].atom].has(trait::grouped) ? nullptr : &graph_.globals[global];
  }

  /// A member that would define a symbol twice, such as another `main`, cannot have been meant for this link.
  bool is_alternative(const LinkedFile& member) const {
    return std::ranges::any_of(member.object->symbols, [&](const FileSymbol& symbol) {
      const Global* rival = rival_of(symbol);
      return rival != nullptr && rival->definition == Definition::strong;
    });
  }

  bool loses_to_weak_default(const FileSymbol& symbol) const {
    const Global* rival = rival_of(symbol);
    return rival != nullptr && rival->definition == Definition::weak && collection_.marks.atoms[rival->atom].is_live();
  }

  std::optional<std::string_view> find_objc_registration(const ObjectFile& member) const {
    if (collection_.link.format() != Format::macho) return std::nullopt;
    const bool registers = std::ranges::any_of(member.atoms, [](const Atom& atom) {
      return atom.section.ends_with(",__objc_catlist") || atom.section.ends_with(",__objc_nlclslist");
    });
    if (!registers) return std::nullopt;
    const std::vector<Label> labels = member.read_labels();
    const auto method = std::ranges::find_if(
        labels, [](const Label& label) { return is_among(label.name, {starting("-["), starting("+[")}); });
    return method != labels.end() ? method->name : "";
  }

  /// By file: whether the output will name the shared library, or one that it names needs that.
  std::vector<bool> find_needed_libraries(const std::vector<u32>& libraries) const {
    const Rules& rules = collection_.rules;
    std::vector<bool> is_needed(graph_.files.size());
    for (u32 index = 0; index < graph_.globals.size(); ++index) {
      const Global& global = graph_.globals[index];
      if (global.definition != Definition::library || global.file == none) continue;
      const bool is_used =
          global.is_required && (collection_.marks.is_read[index] || !rules.dead_code_needs_no_library);
      if (is_used || (rules.any_reference_needs_library && global.is_mentioned)) is_needed[global.file] = true;
    }
    std::vector<u32> stack;
    for (const u32 index : libraries) {
      const LinkedFile& library = graph_.files[index];
      if (library.is_loaded() && (!library.is_as_needed || rules.drops_unneeded_libraries)) is_needed[index] = true;
      if (is_needed[index]) stack.push_back(index);
    }
    while (!stack.empty()) {
      const std::vector<std::string_view>& names = graph_.files[stack.back()].object->dependencies;
      stack.pop_back();
      for (const u32 index : libraries) {
        const LinkedFile& library = graph_.files[index];
        const std::string_view name = library.object->soname.empty() ? base_name(library.path) : library.object->soname;
        if (is_needed[index] || std::ranges::count(names, name, base_name) == 0) continue;
        is_needed[index] = true;
        stack.push_back(index);
      }
    }
    return is_needed;
  }

  void find_unneeded_libraries() {
    std::vector<u32> libraries;
    for (u32 index = 0; index < graph_.files.size(); ++index) {
      if (graph_.files[index].object->kind == ObjectKind::library) libraries.push_back(index);
    }
    if (libraries.empty() || collection_.link.format() != Format::elf) return;
    const std::vector<bool> is_needed = find_needed_libraries(libraries);
    for (const u32 index : libraries) {
      const LinkedFile& library = graph_.files[index];
      if (is_needed[index] || !has_own_constructors(*library.object)) continue;
      // Dropping the system's libraries that a program does not use is what the option is for.
      if (!is_toolchain_file(library.path) && !is_installed_library(library.path))
        add(RegistrationKind::unneeded_library, index);
    }
  }

  void find_tls_callbacks() {
    const u32 directory = tls_directory_symbol(graph_);
    const bool has_directory = directory != none && graph_.globals[directory].is_defined_here();
    if (has_directory || !collection_.link.unread_libraries.empty()) return;
    for (u32 index = 0; index < graph_.atoms.size(); ++index) {
      const Atom& atom = graph_.atoms[index];
      if (!atom.has(trait::constructors) || !atom.section.starts_with(".CRT$XL")) continue;
      if (graph_.is_in_link(index) && !is_toolchain_file(graph_.file_of(index).path)) {
        add(RegistrationKind::tls_callback, atom.file, atom.section);
      }
    }
  }

  const Collection& collection_;
  const Graph& graph_;
  Replacements replacements_;
  std::unordered_map<std::string_view, bool> is_toolchains_;
  std::map<std::pair<std::string, RegistrationKind>, std::vector<Registration>> found_;
};

}  // namespace

std::vector<RegistrationGroup> find_left_out_registrations(const Collection& collection) {
  // A partial link leaves the libraries to a later one.
  if (collection.link.options.output == OutputKind::relocatable) return {};
  return RegistrationFinder(collection).find();
}

u32 tls_directory_symbol(const Graph& graph) {
  const u32 decorated = graph.find("__tls_used");
  return decorated != none ? decorated : graph.find("_tls_used");
}

}  // namespace inspect::link

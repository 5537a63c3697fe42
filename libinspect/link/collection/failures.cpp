#include "link/collection/failures.h"

#include <algorithm>
#include <set>

#include "link/collection/binding.h"
#include "link/collection/linker_symbols.h"
#include "link/collection/refusals.h"
#include "support/error.h"
#include "support/path.h"

namespace inspect::link {
namespace {

/// If a library needs one that is not on the command, a linker or the loader may find its symbols there.
bool links_all_dependencies(const Graph& graph, const LinkedFile& library) {
  return std::ranges::all_of(library.object->dependencies, [&](std::string_view name) {
    return std::ranges::any_of(graph.files, [&](const LinkedFile& file) {
      return file.is_loaded() && (file.object->soname == name || base_name(file.path) == name);
    });
  });
}

class UnresolvedSymbols {
 public:
  explicit UnresolvedSymbols(const Collection& collection)
      : collection_(collection), link_(collection.link), options_(link_.options), graph_(link_.graph) {}

  std::vector<u32> find() {
    std::vector<u32> unresolved;
    for (u32 index = 0; index < graph_.globals.size(); ++index) {
      const Global& global = graph_.globals[index];
      if (global.is_defined_here() || !global.is_wanted) continue;
      // A hidden reference cannot bind to another module.
      const bool must_be_here =
          global.is_hidden && link_.format() == Format::elf && options_.output != OutputKind::relocatable;
      if (global.definition != Definition::undefined && !must_be_here) continue;
      const bool may_stay_undefined = allows_undefined_symbols(options_) && !must_be_here;
      if (!(!may_stay_undefined && objects_need(index)) && !library_needs(global) && !command_needs(global)) continue;
      if (std::ranges::count(options_.excused, global.name) == 0 && !is_linker_symbol(global.name, link_.format())) {
        unresolved.push_back(index);
      }
    }
    return unresolved;
  }

 private:
  bool objects_need(u32 index) {
    if (!graph_.globals[index].is_required) return false;
    // What only bitcode needed is not needed once that is compiled.
    if (collection_.rules.dead_code_needs_definitions && !link_.has_llvm_bitcode) return true;
    if (!collection_.marks.is_read[index]) return false;
    return !collection_.rules.judges_each_reference || has_live_strong_reference(index);
  }

  bool has_live_strong_reference(u32 global) {
    if (strongly_read_.empty()) list_strong_references();
    return strongly_read_[global];
  }

  void list_strong_references() {
    strongly_read_.resize(graph_.globals.size());
    for (const LinkedFile& file : graph_.files) {
      if (!file.is_loaded() || file.object->kind == ObjectKind::library) continue;
      std::set<std::string_view> weak;
      for (const FileSymbol& symbol : file.object->symbols) {
        if (symbol.definition == Definition::undefined && symbol.is_weak_reference) weak.insert(symbol.name);
      }
      for (u32 atom = file.first_atom; atom < file.first_atom + file.object->atoms.size(); ++atom) {
        if (!collection_.marks.atoms[atom].is_live()) continue;
        for (const Arrow arrow : graph_.arrows_from(atom)) {
          if (arrow.is_to_global && !weak.contains(graph_.globals[arrow.target].name))
            strongly_read_[arrow.target] = true;
        }
      }
    }
  }

  bool library_needs(const Global& global) const {
    const Rules& rules = collection_.rules;
    if (!global.is_required_by_library || global.definition != Definition::undefined ||
        !rules.can_check_library_references)
      return false;
    const bool is_checked = rules.checks_library_references && options_.output == OutputKind::program;
    return !options_.allows_library_undefined.value_or(!is_checked) &&
           links_all_dependencies(graph_, graph_.files[global.needed_by]);
  }

  bool command_needs(const Global& global) const {
    if (global.definition != Definition::undefined) return false;
    const bool is_entry = options_.output == OutputKind::program && global.name == link_.entry();
    if (link_.format() == Format::macho) {
      const bool is_lenient = allows_undefined_symbols(options_) && options_.output != OutputKind::relocatable;
      if (is_lenient) return false;
    }
    return (is_entry && collection_.rules.needs_entry) || std::ranges::count(options_.required, global.name) != 0;
  }

  const Collection& collection_;
  const Link& link_;
  const Options& options_;
  const Graph& graph_;
  /// By global: whether something live has a reference to it that is not weak. Filled when it is first needed.
  std::vector<bool> strongly_read_;
};

/// ld64 with `-dead_strip` only warns of a second definition that an archive brings in.
bool is_defined_by_two_objects(const Link& link, std::string_view name) {
  const auto defines = [&](const FileSymbol& symbol) {
    return symbol.definition == Definition::strong && symbol.name == name;
  };
  return 1 < std::ranges::count_if(link.graph.files, [&](const LinkedFile& file) {
           const bool is_named =
               file.member.empty() || (file.input != none && link.options.inputs[file.input].state.is_whole);
           return is_named && file.object->kind != ObjectKind::library &&
                  std::ranges::any_of(file.object->symbols, defines);
         });
}

std::vector<u32> find_duplicates(const Collection& collection) {
  const Link& link = collection.link;
  if (link.options.allows_duplicates) return {};
  std::set<u32> distinct(link.graph.duplicates.begin(), link.graph.duplicates.end());
  const bool is_lenient = link.options.collects && collection.rules.excuses_stripped_duplicates;
  std::erase_if(distinct, [&](u32 index) {
    const Global& global = link.graph.globals[index];
    const bool is_dead = global.atom != none && !collection.marks.atoms[global.atom].is_live();
    if (is_dead && (is_lenient || link.options.allows_dead_duplicates)) return true;
    return is_lenient && (link.options.allows_dead_duplicates || !is_defined_by_two_objects(link, global.name));
  });
  return {distinct.begin(), distinct.end()};
}

}  // namespace

ExpectedFailures find_failures(const Collection& collection) {
  ExpectedFailures failures{.duplicates = find_duplicates(collection), .refusals = find_refusals(collection)};
  if (knows_every_definition(collection.link)) failures.undefined = UnresolvedSymbols(collection).find();
  return failures;
}

bool knows_every_definition(const Link& link) { return link.unread_libraries.empty(); }

}  // namespace inspect::link

#include "link/inputs/resolver.h"

#include <algorithm>
#include <utility>

#include "support/error.h"
#include "support/parallel.h"

namespace inspect::link {
namespace {

bool is_in_dropped_group(const Graph& graph, const LinkedFile& file, const FileSymbol& symbol) {
  return symbol.atom != none && graph.atoms[file.first_atom + symbol.atom].has(trait::duplicate);
}

bool is_pc_thunk(const Atom& atom) {
  return is_among(atom.section, {".gnu.linkonce.t.__x86.get_pc_thunk.bx", ".gnu.linkonce.t.__i686.get_pc_thunk.bx"});
}

}  // namespace

void Resolver::wrap(const std::string& name) {
  const u32 real = graph_.intern_copy(name);
  wrappers_[real] = graph_.intern_copy("__wrap_" + name);
  wrappers_[graph_.intern_copy("__real_" + name)] = real;
}

u32 Resolver::add(LinkedFile file) {
  const auto index = static_cast<u32>(graph_.files.size());
  file.rank = none;
  file.first_atom = static_cast<u32>(graph_.atoms.size());
  if (file.object->kind != ObjectKind::library) {
    graph_.atoms.insert(graph_.atoms.end(), file.object->atoms.begin(), file.object->atoms.end());
    for (Atom& atom : std::span(graph_.atoms).subspan(file.first_atom)) atom.file = index;
  }
  graph_.files.push_back(std::move(file));
  globals_by_file_.emplace_back();
  return index;
}

void Resolver::load(u32 file) {
  if (graph_.files[file].is_loaded()) return;
  // Depth first, as lld goes: the order decides which copy of a group stays.
  std::vector<Loading> stack;
  stack.push_back(take(file));
  while (!stack.empty()) {
    Loading& top = stack.back();
    if (top.next == top.wanted.size()) {
      stack.pop_back();
    } else if (const u32 member = request(top.wanted[top.next++]); member != none) {
      stack.push_back(take(member));
    }
  }
}

[[gnu::flatten]] Resolver::Loading Resolver::take(u32 file) {
  LinkedFile& linked = graph_.files[file];
  linked.rank = loaded_count_++;
  choose_groups(file);
  Loading loading{file};
  const std::vector<FileSymbol>& symbols = linked.object->symbols;
  globals_by_file_[file] = graph_.intern_all(symbols);
  for (size_t number = 0; number < symbols.size(); ++number) {
    const FileSymbol& symbol = symbols[number];
    u32& index = globals_by_file_[file][number];
    const bool is_reference = symbol.definition == Definition::undefined;
    if (!is_reference && !is_in_dropped_group(graph_, linked, symbol)) define(index, file, symbol);
    if (const auto wrapper = wrappers_.find(index); wrapper != wrappers_.end()) {
      if (is_reference || rules_.wraps_definitions) index = wrapper->second;
    }
    Global& global = graph_.globals[index];
    global.is_mentioned = true;
    if (!rules_.any_visible_copy_exports) global.is_hidden |= symbol.is_hidden;
    if (symbol.definition == Definition::common) note_common(index);
    if (!is_reference || symbol.is_weak_reference) continue;
    global.is_required = true;
    loading.wanted.push_back(index);
  }
  for (const Alias& alias : linked.object->aliases) add_alias(graph_.intern(alias.name), graph_.intern(alias.target));
  return loading;
}

void Resolver::choose_groups(u32 file) {
  for (const Comdat& group : graph_.files[file].object->comdats) {
    if (group.is_linkonce && !rules_.merges_linkonce) continue;
    Copy copy{file, &group};
    const auto [kept, is_first] = kept_copies_.try_emplace(group.signature, copy);
    if (is_first) continue;
    if (displaces(copy, kept->second)) std::swap(copy, kept->second);
    drop(copy);
  }
}

bool Resolver::displaces(const Copy& later, const Copy& kept) const {
  const auto size_of = [&](const Copy& copy) {
    return copy.group->atoms.empty() ? 0 : graph_.atoms[graph_.files[copy.file].first_atom + copy.group->atoms[0]].size;
  };
  if (later.group->prefers_largest || kept.group->prefers_largest) return size_of(later) > size_of(kept);
  return rules_.earliest_copy_wins && later.file < kept.file;
}

void Resolver::drop(const Copy& copy) {
  const u32 first_atom = graph_.files[copy.file].first_atom;
  for (const u32 atom : copy.group->atoms) graph_.atoms[first_atom + atom].traits |= trait::duplicate;
}

bool Resolver::overrides(const Global& global, u32 file, u32 atom, Definition definition) const {
  const auto is_either = [&](Definition kind) { return definition == kind || global.definition == kind; };
  if (rules_.weak_beats_common && is_either(Definition::weak) && is_either(Definition::common)) {
    return definition == Definition::weak;
  }
  if (definition != global.definition) return definition > global.definition;
  if (definition == Definition::common) return graph_.atoms[atom].size > graph_.atoms[global.atom].size;
  if (definition == Definition::weak && rules_.ranks_weak_definitions && atom != none && global.atom != none) {
    return graph_.atoms[atom].weak_rank > graph_.atoms[global.atom].weak_rank;
  }
  return definition == Definition::weak && rules_.earliest_copy_wins && file < global.file;
}

void Resolver::define(u32 index, u32 file, const FileSymbol& symbol) {
  Global& global = graph_.globals[index];
  const bool was_displaced = global.atom != none && graph_.atoms[global.atom].has(trait::duplicate);
  if (was_displaced && !rules_.drops_losing_definitions) {
    global.definition = Definition::undefined;
    global.atom = none;
  }
  u32 atom = symbol.atom == none ? none : graph_.files[file].first_atom + symbol.atom;
  if (symbol.definition == Definition::strong && global.definition == Definition::strong &&
      (atom != none || graph_.files[file].object->is_bitcode())) {
    // `.symver` can give a file both `name` and `name@@version`.
    const bool is_thunk = (atom != none && is_pc_thunk(graph_.atoms[atom])) ||
                          (global.atom != none && is_pc_thunk(graph_.atoms[global.atom]));
    const bool is_excused = global.file == file || (rules_.excuses_pc_thunks && is_thunk);
    if (!is_excused) graph_.duplicates.push_back(index);
  }
  Definition definition = symbol.definition;
  const bool is_hidden = symbol.is_hidden || graph_.files[file].is_hidden;
  const bool is_copy = definition == global.definition;
  if (rules_.any_visible_copy_exports && is_copy) global.is_hidden &= is_hidden;
  if (overrides(global, file, atom, definition)) {
    global.file = file;
    global.is_function = symbol.is_function;
    if (!rules_.any_visible_copy_exports) global.is_hidden |= graph_.files[file].is_hidden;
    if (rules_.any_visible_copy_exports && !is_copy) global.is_hidden = is_hidden;
    std::swap(global.atom, atom);
    std::swap(global.definition, definition);
  }
  // `atom` and `definition` are now the loser's. An ELF section stays though its weak symbol loses.
  const bool goes_with_symbol = definition == Definition::common || rules_.drops_losing_definitions;
  if (atom != none && goes_with_symbol && !graph_.atoms[atom].has(trait::unsplit)) {
    graph_.atoms[atom].traits |= trait::duplicate;
  }
}

u32 Resolver::import_counterpart(u32 global) const {
  const std::string_view name = graph_.globals[global].name;
  // lld also makes the pointer for a symbol that is declared as imported and turns out to be in this image.
  if (name.starts_with(import_prefix)) {
    return rules_.makes_local_imports ? graph_.find(name.substr(import_prefix.size())) : none;
  }
  return rules_.imports_automatically ? graph_.find(std::string(import_prefix) + std::string(name)) : none;
}

void Resolver::want_alias_targets() {
  const auto is_missing = [&](u32 index) {
    const Global& global = graph_.globals[index];
    return global.definition == Definition::undefined && (global.is_mentioned || global.is_wanted);
  };
  for (const auto& [global, target] : std::vector(aliases_)) {
    if (is_missing(global)) want(target);
  }
  for (u32 global = 0; global < graph_.globals.size(); ++global) {
    if (const u32 counterpart = is_missing(global) ? import_counterpart(global) : none; counterpart != none) {
      want(counterpart);
    }
  }
  search_archives();
}

void Resolver::bind_aliases() {
  const auto bind = [&](u32 index, u32 target) {
    Global& global = graph_.globals[index];
    if (global.definition != Definition::undefined || target == none) return;
    const Global& definition = graph_.globals[target];
    if (definition.definition == Definition::undefined) return;
    global.definition = definition.definition;
    global.file = definition.file;
    global.atom = definition.atom;
  };
  for (const auto& [global, target] : aliases_) bind(global, target);
  for (u32 global = 0; global < graph_.globals.size(); ++global) {
    Global& symbol = graph_.globals[global];
    if (!symbol.is_mentioned || symbol.definition != Definition::undefined) continue;
    bind(global, import_counterpart(global));
    if (rules_.makes_local_imports && symbol.name.starts_with(import_prefix)) symbol.atom = none;
  }
}

void Resolver::bind_versioned_references() {
  for (Global& global : graph_.globals) {
    if (!global.is_mentioned || global.definition != Definition::undefined) continue;
    const VersionedName wanted = split_version(global.name);
    for (u32 file = 0; !wanted.version.empty() && file < graph_.files.size(); ++file) {
      const ObjectFile& object = *graph_.files[file].object;
      const auto is_wanted = [&](const VersionedName& own) {
        return own.name == wanted.name && own.version == wanted.version;
      };
      if (object.kind == ObjectKind::library && object.defines_version(wanted.name, wanted.version)) {
        global.definition = Definition::library;
      } else if (graph_.files[file].is_loaded() && std::ranges::any_of(object.default_versions, is_wanted)) {
        global.definition = Definition::strong;
        global.atom = graph_.globals[graph_.find(wanted.name)].atom;
      } else {
        continue;
      }
      global.file = file;
      break;
    }
  }
}

void Resolver::forget_bitcode() {
  for (Global& global : graph_.globals) {
    if (!global.is_defined_here() || global.file == none || !graph_.files[global.file].object->is_bitcode()) continue;
    global.definition = Definition::undefined;
    global.file = global.atom = none;
  }
}

void Resolver::finish() {
  search_archives();
  std::vector<std::vector<Edge>> late_edges(graph_.files.size());
  parallel_for(late_edges.size(), available_threads(), [&](size_t index, unsigned /*worker*/) {
    const LinkedFile& file = graph_.files[index];
    if (!file.is_loaded() || file.object->kind == ObjectKind::library || file.object->early_edges) return;
    late_edges[index] = with_context(file.name(), [&] { return file.object->read_edges(); });
  });
  graph_.set_edges([&](const auto& take) {
    for (u32 index = 0; index < graph_.files.size(); ++index) {
      const LinkedFile& file = graph_.files[index];
      if (!file.is_loaded()) continue;
      const auto in_graph = [&](Node node) {
        return Node{node.is_symbol ? globals_by_file_[index][node.index] : file.first_atom + node.index,
                    node.is_symbol};
      };
      Edge previous;
      for (const Edge& edge : file.object->early_edges ? *file.object->early_edges : late_edges[index]) {
        if (edge.from.index == none || edge.to.index == none || std::exchange(previous, edge) == edge) continue;
        take(Edge{in_graph(edge.from), in_graph(edge.to), edge.kind});
      }
    }
    for (const Edge& edge : edges_) take(edge);
  });
}

}  // namespace inspect::link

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
    for (const Atom& atom : file.object->atoms) graph_.atoms.emplace_back(atom).file = index;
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

Resolver::Loading Resolver::take(u32 file) {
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
  if (symbol.definition == Definition::strong && global.definition == Definition::strong && atom != none) {
    // `.symver` can give a file both `name` and `name@@version`.
    const bool is_thunk =
        is_pc_thunk(graph_.atoms[atom]) || (global.atom != none && is_pc_thunk(graph_.atoms[global.atom]));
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

std::vector<Edge> Resolver::read_edges(u32 index) const {
  const LinkedFile& file = graph_.files[index];
  if (!file.is_loaded() || file.object->kind == ObjectKind::library) return {};
  const auto in_graph = [&](Node node) {
    return Node{node.is_symbol ? globals_by_file_[index][node.index] : file.first_atom + node.index, node.is_symbol};
  };
  std::vector<Edge> own = with_context(file.name(), [&] { return file.object->read_edges(); });
  std::erase_if(own, [](const Edge& edge) { return edge.from.index == none || edge.to.index == none; });
  own.erase(std::unique(own.begin(), own.end()), own.end());
  for (Edge& edge : own) edge = {in_graph(edge.from), in_graph(edge.to), edge.kind};
  own.shrink_to_fit();
  return own;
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

void Resolver::load_library(u32 file, bool is_as_needed) {
  LinkedFile& linked = graph_.files[file];
  linked.is_as_needed = is_as_needed && (linked.is_as_needed || !linked.is_loaded());
  if (linked.is_loaded() || (is_as_needed && rules_.drops_unneeded_libraries && !is_needed(file))) return;
  linked.rank = loaded_count_++;
  for (const FileSymbol& symbol : linked.object->symbols) {
    if (symbol.definition == Definition::undefined) continue;
    Global& global = graph_.globals[graph_.intern(symbol.name)];
    global.is_in_library = true;
    // Where archives are searched last, one that comes earlier on the command line still wins.
    const bool is_on_offer = global.file != none && rules_.extraction == Extraction::after_objects;
    if (global.definition == Definition::undefined && !is_on_offer &&
        (!global.is_hidden || rules_.prefers_library_bounds)) {
      global.definition = Definition::library;
      global.is_weak_import = symbol.definition == Definition::weak;
      global.file = file;
      global.is_function = symbol.is_function;
    }
  }
  if (is_as_needed && rules_.defers_unneeded_libraries) {
    deferred_libraries_.insert(file);
  } else {
    add_library_references(file);
  }
}

void Resolver::add_library_references(u32 file) {
  for (const FileSymbol& symbol : graph_.files[file].object->symbols) {
    if (symbol.definition != Definition::undefined) continue;
    const u32 index = graph_.intern(symbol.name);
    Global& global = graph_.globals[index];
    global.is_in_library = true;
    if (global.needed_by == none) global.needed_by = file;
    global.is_required_by_library |= !symbol.is_weak_reference;
    if (!symbol.is_weak_reference && rules_.extracts_for_libraries) want(index);
  }
}

bool Resolver::follow_deferred_libraries() {
  if (deferred_libraries_.empty()) return false;
  std::vector<u32> needed;
  for (const Global& global : graph_.globals) {
    const bool is_referred_to =
        global.is_required || (rules_.any_reference_needs_library && (global.is_mentioned || global.is_wanted));
    if (is_referred_to && global.definition == Definition::library && deferred_libraries_.erase(global.file) != 0) {
      needed.push_back(global.file);
    }
  }
  for (const u32 file : needed) add_library_references(file);
  return !needed.empty();
}

bool Resolver::is_needed(u32 file) const {
  return std::ranges::any_of(graph_.files[file].object->symbols, [&](const FileSymbol& symbol) {
    const u32 index = symbol.definition == Definition::undefined ? none : graph_.find(symbol.name);
    return index != none && graph_.globals[index].is_wanted &&
           graph_.globals[index].definition == Definition::undefined;
  });
}

void Resolver::note_common(u32 global) {
  if (rules_.common_search != CommonSearch::never) commons_.insert(global);
}

bool Resolver::gives_value_to_common(u32 file) const {
  return std::ranges::any_of(graph_.files[file].object->symbols, [&](const FileSymbol& symbol) {
    const bool is_variable = symbol.definition == Definition::strong && !symbol.is_function;
    const bool is_value = symbol.definition == Definition::strong || symbol.definition == Definition::weak;
    if (rules_.common_search == CommonSearch::always ? !is_value : !is_variable) return false;
    const u32 index = graph_.find(symbol.name);
    return index != none && graph_.globals[index].definition == Definition::common;
  });
}

bool Resolver::take_values_of_commons() {
  const u32 before = loaded_count_;
  std::erase_if(commons_, [&](u32 index) { return graph_.globals[index].definition != Definition::common; });
  for (size_t place = 0; !commons_.empty() && place < open_members_.size(); ++place) {
    const u32 member = open_members_[place];
    if (!graph_.files[member].is_loaded() && gives_value_to_common(member)) load(member);
  }
  return loaded_count_ != before;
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

void Resolver::offer(u32 file) {
  if (rules_.common_search != CommonSearch::never) open_members_.push_back(file);
  if (rules_.follows_archive_index && graph_.files[file].has_sorted_index) return sorted_members_.push_back(file);
  for (const FileSymbol& symbol : graph_.files[file].object->symbols) {
    if (graph_.files[file].is_loaded()) return;
    if (symbol.definition != Definition::undefined) offer_symbol(file, symbol.name);
  }
}

void Resolver::offer_symbol(u32 file, std::string_view name) {
  const u32 index = graph_.intern(name);
  Global& global = graph_.globals[index];
  if (rules_.searches_past_weak_imports && global.definition == Definition::library && global.is_weak_import) {
    global.definition = Definition::undefined;
    global.file = none;
  }
  if (global.definition != Definition::undefined || global.file != none) return;
  global.file = file;
  offered_.push_back(index);
  if (global.is_wanted) return want(index);
  if (!rules_.imports_automatically || !name.starts_with(import_prefix)) return;
  // GNU ld does not come back to an archive, so it must take an automatic import now.
  const u32 variable = graph_.find(name.substr(import_prefix.size()));
  const bool is_missing = variable != none && graph_.globals[variable].is_wanted &&
                          graph_.globals[variable].definition == Definition::undefined;
  if (is_missing && rules_.extraction == Extraction::in_order) want(index);
}

void Resolver::offer_sorted_members() {
  std::vector<std::pair<std::string_view, u32>> index;
  for (const u32 file : std::exchange(sorted_members_, {})) {
    for (const FileSymbol& symbol : graph_.files[file].object->symbols) {
      if (symbol.definition != Definition::undefined) index.emplace_back(symbol.name, file);
    }
  }
  std::ranges::sort(index);
  for (const auto& [name, file] : index) {
    if (!graph_.files[file].is_loaded()) offer_symbol(file, name);
  }
}

void Resolver::take_queued_members() {
  while (!queued_.empty()) {
    std::vector<u32> round = std::exchange(queued_, {});
    if (rules_.turn == Turn::by_name)
      std::ranges::sort(round, {}, [&](u32 index) { return graph_.globals[index].name; });
    for (const u32 index : round) {
      const Global& global = graph_.globals[index];
      if (global.definition == Definition::undefined && global.file != none) load(global.file);
    }
  }
}

u32 Resolver::request(u32 index) {
  Global& global = graph_.globals[index];
  global.is_wanted = true;
  const u32 member = global.definition == Definition::undefined ? global.file : none;
  if (member == none || graph_.files[member].is_loaded()) return none;
  if (rules_.extraction == Extraction::at_once) return member;
  if (rules_.turn == Turn::by_place) {
    waiting_.insert(member);
  } else {
    queued_.push_back(index);
  }
  return none;
}

void Resolver::want(u32 global) {
  if (const u32 member = request(global); member != none) load(member);
}

void Resolver::search_archives() {
  offer_sorted_members();
  do {
    take_queued_members();
    // In passes from the front of the archive, as GNU ld goes.
    for (u32 member = 0; !waiting_.empty();) {
      const auto next = waiting_.lower_bound(member);
      member = waiting_.extract(next != waiting_.end() ? next : waiting_.begin()).value();
      if (is_needed(member)) load(member);
    }
  } while (follow_deferred_libraries() || take_values_of_commons());
}

void Resolver::close_archives() {
  offer_sorted_members();
  if (rules_.extraction != Extraction::in_order) return;
  search_archives();
  for (const u32 index : offered_) {
    if (graph_.globals[index].definition == Definition::undefined) graph_.globals[index].file = none;
  }
  offered_.clear();
  open_members_.clear();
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
  std::vector<std::vector<Edge>> lists(graph_.files.size());
  parallel_for(lists.size(), available_threads(),
               [&](size_t file, unsigned /*worker*/) { lists[file] = read_edges(static_cast<u32>(file)); });
  lists.push_back(std::move(edges_));
  // A section that is tied to a duplicate goes with it.
  for (const std::vector<Edge>& edges : lists) {
    for (const Edge& edge : edges) {
      if (edge.kind != EdgeKind::link_order) continue;
      graph_.atoms[edge.to.index].traits |= graph_.atoms[edge.from.index].traits & trait::duplicate;
    }
  }
  graph_.set_edges(lists);
}

}  // namespace inspect::link

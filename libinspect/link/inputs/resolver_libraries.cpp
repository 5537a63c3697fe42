// The part of the resolver that chooses which shared libraries and archive members a link takes.
#include <algorithm>
#include <utility>

#include "link/inputs/resolver.h"

namespace inspect::link {

void Resolver::load_library(u32 file, bool is_as_needed) {
  LinkedFile& linked = graph_.files[file];
  if (linked.is_loaded() && rules_.ignores_repeated_shared_library) return;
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

}  // namespace inspect::link

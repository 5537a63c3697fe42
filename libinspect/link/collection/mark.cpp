#include "link/collection/mark.h"

#include <algorithm>

#include "link/collection/registrations.h"
#include "link/tables/bounds.h"
#include "support/name_set.h"
#include "support/text.h"

namespace inspect::link {
namespace {

class Marker {
 public:
  Marker(const Link& link, const Rules& rules, const std::vector<Table>& tables, std::vector<Hold>* holds = nullptr)
      : link_(link),
        graph_(link.graph),
        rules_(rules),
        marks_{std::vector<Mark>(graph_.atoms.size()), std::vector<bool>(graph_.globals.size())},
        tables_(graph_.globals.size()),
        holds_(holds) {
    for (const Table& table : tables) {
      // Only the bounds that a linker makes itself can keep a section.
      if (table.kind != TableKind::section_bounds) continue;
      for (const u32 bound : table.bounds) tables_[bound] = &table;
    }
  }

  Marks run() {
    // The entry comes first, since a chain that leads there is the one that explains most.
    keep_symbol(graph_.find(link_.entry()), Reason::entry);
    list_roots_and_unallocated();
    for (const Root root : roots_) {
      if (graph_.atoms[root.atom].has(trait::retain | trait::script_keep)) keep(root.atom, root.reason);
    }
    follow();
    keep_named_symbols();
    keep_exports();
    for (const Root root : roots_) keep(root.atom, root.reason);
    follow();
    keep_unallocated();
    keep_unswept();
    if (rules_.link_order_overrules) drop_tied_to_dead();
    // A shared library that refers to a bound reads the table. That is noted last, since it keeps no entry alive.
    for (u32 index = 0; index < graph_.globals.size(); ++index) {
      if (tables_[index] != nullptr && graph_.globals[index].needed_by != none) marks_.is_read[index] = true;
    }
    return std::move(marks_);
  }

 private:
  struct Root {
    u32 atom;
    Reason reason;
  };

  /// A second reason to keep an atom matters only to find_holds().
  bool is_settled(u32 atom) const { return marks_.atoms[atom].is_live() && holds_ == nullptr; }

  void record_hold(u32 holder, u32 held) {
    if (holds_ != nullptr) holds_->push_back({holder, held});
  }

  u32 node_of_bound(u32 global) const { return static_cast<u32>(graph_.atoms.size()) + global; }

  void keep(u32 atom, Reason reason, u32 parent = none) {
    if (atom == none || is_settled(atom) || !graph_.is_in_link(atom)) return;
    // Link-time optimisation has not run, so of a variable in bitcode the model knows only whether it is marked used.
    if (graph_.atoms[atom].has(trait::uncompiled) && reason != Reason::retained) return;
    record_hold(parent, atom);
    if (marks_.atoms[atom].is_live()) return;
    marks_.atoms[atom] = {reason, parent, parent == none ? atom : marks_.atoms[parent].root};
    queue_.push_back(atom);
  }

  void keep_symbol(u32 global, Reason reason) {
    if (global == none) return;
    keep(graph_.globals[global].atom, reason);
    if (tables_[global] != nullptr) keep_first_entry(global, reason, none);
  }

  /// One pass makes both lists, since the atoms of a large link do not fit in the cache.
  [[gnu::flatten]] void list_roots_and_unallocated() {
    for (u32 index = 0; index < graph_.atoms.size(); ++index) {
      if (!graph_.is_in_link(index)) continue;
      const Atom& atom = graph_.atoms[index];
      if (const Reason reason = root_reason(atom); reason != Reason::dead) roots_.push_back({index, reason});
      if (!atom.has(trait::allocated)) unallocated_.push_back(index);
    }
  }

  /// Dead if the atom is no root. The order matters, since some linkers exempt a kind of section from later rules.
  Reason root_reason(const Atom& atom) const {
    if (atom.has(trait::assignment)) return rules_.assignments_are_roots ? Reason::script_assignment : Reason::dead;
    if (!link_.options.collects && !atom.has(trait::uncompiled)) return Reason::no_collection;
    if (rules_.collects_only_comdats && !atom.has(trait::grouped | trait::uncompiled)) return Reason::not_comdat;
    if (atom.has(trait::live_support) && rules_.live_support_is_never_root) return Reason::dead;
    if (honours_retain(atom, rules_) || atom.has(trait::pinned)) return Reason::retained;
    if (atom.has(trait::unwind_table)) return Reason::unwind_table;
    if (atom.has(trait::link_order) && rules_.link_order_is_never_root) return Reason::dead;
    if (atom.has(trait::script_keep)) return Reason::script_keep;
    if (atom.has(trait::unsplit) && rules_.unsplit_sections_are_roots) return Reason::unsplit;
    if (is_reserved(atom)) return Reason::reserved;
    // COMMON is only how scripts name the place of common symbols.
    if (rules_.identifier_names_are_roots && !atom.has(trait::ordinary) && is_identifier(atom.section) &&
        atom.section != "COMMON")
      return Reason::identifier_name;
    return Reason::dead;
  }

  /// Whether the linker keeps every section of this type or name.
  bool is_reserved(const Atom& atom) const {
    if (atom.has(trait::note) && (!atom.has(trait::grouped) || rules_.grouped_notes_are_roots)) return true;
    if (atom.has(trait::initializer) && rules_.initializer_types_are_roots) return true;
    return !atom.has(trait::ordinary) && is_root_name(link_, rules_, atom.section);
  }

  void keep_named_symbols() {
    for (const u32 global : link_.forced_symbols) keep_symbol(global, Reason::asked_for);
    for (const u32 global : link_.named_exports) keep_symbol(global, Reason::exported);
    for (const NamePattern& name : rules_.root_symbols) keep_symbol(graph_.find(name.text()), Reason::reserved);
    if (rules_.tls_directory_is_root) keep_symbol(tls_directory_symbol(graph_), Reason::reserved);
    if (!rules_.init_symbols_are_roots) return;
    keep_symbol(graph_.find(link_.options.init), Reason::reserved);
    keep_symbol(graph_.find(link_.options.fini), Reason::reserved);
  }

  void keep_exports() {
    if (link_.options.output == OutputKind::relocatable && !link_.options.keeps_exportable) return;
    for (const LinkedFile& file : graph_.files) {
      for (const VersionedName& own : file.object->default_versions) {
        if (file.is_loaded()) default_versions_.emplace(own.name, own.version);
      }
    }
    const bool may_export_any = exports_every_symbol() || !link_.exported.empty() || link_.options.exports_variables ||
                                !link_.script.versions.global.empty();
    for (u32 index = 0; index < graph_.globals.size(); ++index) {
      const Global& global = graph_.globals[index];
      if (!may_export_any && !global.is_in_library) continue;
      const bool is_own_bound = tables_[index] != nullptr && bounds_keep(link_, rules_);
      if (global.is_hidden || !(global.is_defined_here() || is_own_bound)) continue;
      if (const Reason reason = export_reason(global); reason != Reason::dead) keep_symbol(index, reason);
    }
  }

  /// Dead if the symbol stays out of the dynamic symbol table.
  Reason export_reason(const Global& global) const {
    const bool is_listed = link_.exported.find(global.name) != Closeness::unlisted ||
                           (link_.options.exports_variables && rules_.keeps_listed_variables && !global.is_function);
    const bool is_versioned =
        rules_.version_scripts_export && link_.script.versions.global.find(global.name) != Closeness::unlisted;
    const bool is_exported = exports_every_symbol() || is_versioned || (is_listed && exports_listed_symbols());
    const bool is_needed = global.is_in_library && rules_.extracts_for_libraries;
    if (!is_exported && !is_needed) return Reason::dead;
    const bool overrules_version_script = is_listed && rules_.export_lists_beat_version_scripts;
    if (is_hidden_by_version_script(global.name) && !overrules_version_script) return Reason::dead;
    return is_exported ? Reason::exported : Reason::needed_by_library;
  }

  bool is_hidden_by_version_script(std::string_view name) const {
    const VersionScript& script = link_.script.versions;
    if (script.nodes.empty()) return script.hides(name);
    const auto known = default_versions_.find(name);
    const VersionedName symbol =
        known != default_versions_.end() ? VersionedName{name, known->second} : split_version(name);
    const auto node = script.nodes.find(symbol.version);
    if (node == script.nodes.end()) return script.hides(name);
    return !rules_.symver_beats_version_scripts && node->second.hides(symbol.name);
  }

  bool is_dynamic() const {
    return link_.options.output == OutputKind::library || link_.options.is_position_independent || link_.has_libraries;
  }

  bool exports_every_symbol() const {
    const Options& options = link_.options;
    if (options.keeps_exportable) return true;
    if (options.exports_only_listed) return false;
    return options.output == OutputKind::library ||
           (options.exports_all && (is_dynamic() || rules_.static_programs_export));
  }

  bool exports_listed_symbols() const {
    return is_dynamic() || rules_.static_programs_export || rules_.static_programs_export_listed;
  }

  /// Linkers keep sections that are not loaded, but do not follow their relocations, or debug info would keep all code.
  [[gnu::flatten]] void keep_unallocated() {
    std::vector<bool> has_live(graph_.files.size(), !rules_.unallocated_need_live_file);
    for (const u32 index : queue_) {
      const Atom& atom = graph_.atoms[index];
      if (atom.has(trait::allocated) && !atom.has(trait::note | trait::unwind_table)) has_live[atom.file] = true;
    }
    // One that is in a group, or tied to another section, has already had its fate from that.
    const u32 tied = (rules_.follows_groups ? trait::grouped : 0) | (rules_.follows_link_order ? trait::link_order : 0);
    for (const u32 index : unallocated_) {
      const Atom& atom = graph_.atoms[index];
      if (atom.has(tied) || !has_live[atom.file]) continue;
      keep(index, Reason::unallocated);
      for (const Arrow arrow : graph_.arrows_from(index)) {
        if (arrow.kind == EdgeKind::link_order) keep(arrow.target, Reason::link_order, index);
      }
    }
  }

  void keep_unswept() {
    for (u32 index = 0; !rules_.unswept_names.empty() && index < graph_.atoms.size(); ++index) {
      if (is_among(graph_.atoms[index].section, rules_.unswept_names)) keep(index, Reason::reserved);
    }
  }

  void drop_tied_to_dead() {
    for (u32 atom = 0; atom < graph_.atoms.size(); ++atom) {
      if (marks_.atoms[atom].is_live()) continue;
      for (const Arrow arrow : graph_.arrows_from(atom)) {
        if (arrow.kind == EdgeKind::link_order) marks_.atoms[arrow.target].reason = Reason::dead;
      }
    }
  }

  /// Dead if the linker does not follow this kind of edge.
  Reason reason_of(EdgeKind kind) const {
    const auto when = [](bool is_followed, Reason reason) { return is_followed ? reason : Reason::dead; };
    switch (kind) {
      case EdgeKind::relocation: return Reason::relocation;
      case EdgeKind::no_op: return Reason::no_op;
      case EdgeKind::group: return when(rules_.follows_groups, Reason::group);
      case EdgeKind::link_order: return Reason::link_order;
      case EdgeKind::live_support: return Reason::live_support;
      case EdgeKind::exception_table: return when(!rules_.keeps_dead_exception_tables, Reason::unwinding);
      case EdgeKind::personality: return Reason::unwinding;
      case EdgeKind::any_exception_table: return when(rules_.keeps_dead_exception_tables, Reason::unwinding);
      case EdgeKind::any_personality: return when(rules_.keeps_dead_personalities, Reason::unwinding);
      case EdgeKind::fall_through:
      case EdgeKind::may_fall_through: return Reason::dead;
    }
    return Reason::dead;
  }

  [[gnu::flatten]] void follow() {
    for (; followed_ < queue_.size(); ++followed_) {
      const u32 atom = queue_[followed_];
      for (const Arrow arrow : graph_.arrows_from(atom)) {
        if (!follows(atom, arrow)) continue;
        keep(graph_.atom_of(arrow), reason_of(arrow.kind), atom);
        if (arrow.is_to_global) read(arrow.target, atom);
      }
    }
  }

  bool follows(u32 source, Arrow arrow) const {
    if (arrow.kind == EdgeKind::relocation || arrow.kind == EdgeKind::no_op) {
      return graph_.atoms[source].has(trait::allocated | trait::retain) || rules_.follows_unallocated;
    }
    if (arrow.kind == EdgeKind::link_order) {
      // Linkers that otherwise ignore SHF_LINK_ORDER still keep Arm's unwind index with its function.
      return rules_.follows_link_order || graph_.atoms[arrow.target].section.starts_with(".ARM.exidx");
    }
    return reason_of(arrow.kind) != Reason::dead;
  }

  /// A live atom refers to the symbol. If that is a table's bound, some linkers keep the entries for it.
  void read(u32 global, u32 reader) {
    const bool was_read = marks_.is_read[global];
    marks_.is_read[global] = true;
    const Table* table = tables_[global];
    if (table == nullptr) return;
    record_hold(reader, node_of_bound(global));
    // GNU ld defines a bound at its first use, so to every later reference it is a symbol of the first entry.
    if (was_read) return keep_first_entry(global, Reason::bounds, reader);
    if (!keeps_entries(graph_.globals[global], *table)) return;
    for (const u32 entry : table->entries) {
      if (!is_reached_by_name(*table, entry)) continue;
      keep(entry, Reason::bounds, reader);
      record_hold(node_of_bound(global), entry);
    }
  }

  bool keeps_entries(const Global& bound, const Table& table) const {
    if (bound.definition == Definition::script && !rules_.assigned_bounds_keep) return false;
    if (bound.definition == Definition::library && rules_.prefers_library_bounds) return false;
    return bounds_keep(link_, rules_) || (rules_.bounds_keep_libc_sections && table.name.starts_with("__libc_"));
  }

  /// `__start_X` keeps the input sections that are named X, wherever a script puts them, and no others.
  bool is_reached_by_name(const Table& table, u32 entry) const {
    const Atom& atom = graph_.atoms[entry];
    if (atom.has(trait::link_order) && !rules_.bounds_keep_link_order) return false;
    return atom.section == table.name && is_identifier(table.name, rules_.accepts_leading_digit);
  }

  /// See Rules::bounds_live_in_first_input.
  void keep_first_entry(u32 bound, Reason reason, u32 parent) {
    if (link_.options.output == OutputKind::relocatable) return;
    if (!rules_.bounds_live_in_first_input || graph_.globals[bound].is_defined_here()) return;
    const Table& table = *tables_[bound];
    if (!table.entries.empty() && graph_.atoms[table.entries[0]].section == table.name) {
      keep(table.entries[0], reason, parent);
    }
  }

  const Link& link_;
  const Graph& graph_;
  const Rules& rules_;
  Marks marks_;
  /// By global: the table that it bounds.
  std::vector<const Table*> tables_;
  std::vector<Hold>* holds_;
  std::vector<Root> roots_;
  /// By name: the version of each `name@@version`.
  std::unordered_map<std::string_view, std::string_view> default_versions_;
  /// The atoms of the link that are not loaded into memory.
  std::vector<u32> unallocated_;
  /// Every live atom. Those from `followed_` on still have edges to follow.
  std::vector<u32> queue_;
  size_t followed_ = 0;
};

}  // namespace

bool bounds_keep(const Link& link, const Rules& rules) {
  // A partial link defines no bounds, so GNU ld has none to follow.
  if (rules.bounds_live_in_first_input && link.options.output == OutputKind::relocatable) return false;
  return rules.has_bounds_switch ? link.options.bounds_keep.value_or(rules.bounds_keep) : rules.bounds_keep;
}

bool honours_retain(const Atom& atom, const Rules& rules) {
  return atom.has(trait::retain) && rules.knows_retain && !(rules.retain_needs_gnu_abi && atom.has(trait::foreign_abi));
}

bool is_root_name(const Link& link, const Rules& rules, std::string_view section) {
  if (is_among(section, rules.root_names)) return true;
  return !link.script.replaces_default_layout() && is_among(section, rules.default_script_root_names);
}

std::vector<Hold> find_holds(const Link& link, const Rules& rules, const std::vector<Table>& tables) {
  std::vector<Hold> holds;
  Marker(link, rules, tables, &holds).run();
  return holds;
}

Marks mark(const Link& link, const Rules& rules, const std::vector<Table>& tables) {
  return Marker(link, rules, tables).run();
}

}  // namespace inspect::link

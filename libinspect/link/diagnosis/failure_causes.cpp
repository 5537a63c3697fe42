#include "link/diagnosis/failure_causes.h"

#include <algorithm>
#include <map>
#include <set>

#include "link/collection/failures.h"
#include "link/diagnosis/limits.h"
#include "link/diagnosis/linker_messages.h"
#include "link/diagnosis/narrator.h"
#include "link/diagnosis/undefined_symbols.h"
#include "link/explanation/extraction.h"
#include "link/inputs/toolchain.h"
#include "support/error.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect::link {
namespace {

/// Demanglers differ in where they put spaces.
std::string comparable_spelling(std::string_view name) {
  std::string text(without_import_mark(name));
  std::erase(text, ' ');
  return text;
}

/// Microsoft's tools also print a symbol's access, type and calling convention, and the keyword of each class.
std::string without_microsoft_keywords(std::string_view name) {
  const size_t parameters = std::min(name.find('('), name.size());
  size_t start = parameters;
  for (int depth = 0; start > 0 && (depth > 0 || std::string_view(" *&").find(name[start - 1]) == name.npos); --start) {
    depth += name[start - 1] == '>' ? 1 : name[start - 1] == '<' ? -1 : 0;
  }
  std::string text(name.substr(start));
  for (const std::string_view keyword : {"class ", "struct ", "enum ", "union ", "__ptr64", "void", " "}) {
    for (size_t place = 0; (place = text.find(keyword, place)) != text.npos;) text.erase(place, keyword.size());
  }
  return text;
}

bool is_about_undefined_symbol(FailureCause cause) {
  return cause == FailureCause::undefined || cause == FailureCause::hidden_reference ||
         cause == FailureCause::needed_by_library || cause == FailureCause::script_symbol;
}

class FailureExplainer {
 public:
  /// `collecting` is the same link with collection turned on, which is what gives a chain its steps.
  FailureExplainer(const Collection& collection, const Collection& collecting, AtomNames& names)
      : collection_(collection),
        link_(collection.link),
        graph_(link_.graph),
        marks_(collecting.marks.atoms),
        names_(names),
        narrator_(collecting, names) {}

  void explain(std::vector<Failure>& failures) {
    const std::vector<u32> globals = globals_of(failures);
    const std::vector<u32> referrers = find_referrers();
    std::vector<UndefinedSymbol> undefined;
    for (size_t index = 0; index < failures.size(); ++index) {
      Failure& failure = failures[index];
      const u32 global = globals[index];
      const u32 referrer = global == none ? none : referrers[global];
      if (global != none) failure.symbol = readable(graph_.globals[global].name);
      if (referrer != none) trace(referrer, failure);
      if (is_about_undefined_symbol(failure.cause) && !blames_table(global, failure)) {
        const u32 library = global == none ? none : graph_.globals[global].needed_by;
        if (referrer == none && library != none) failure.file = graph_.files[library].name();
        const bool is_live = referrer != none && marks_[referrer].is_live();
        const bool is_worth_search = is_live && index < max_near_name_searches;
        undefined.push_back({&failure, global == none ? failure.symbol : graph_.globals[global].name, global,
                             referrer != none && !is_live,
                             is_worth_search ? unused_function_that_needs(global, referrer, referrers) : ""});
      }
      if (failure.cause == FailureCause::hidden_definition && global != none &&
          graph_.globals[global].needed_by != none) {
        failure.file = graph_.files[graph_.globals[global].needed_by].name();
      }
      if (failure.cause == FailureCause::duplicate_symbol && global != none) list_definitions(global, failure);
      if (failure.cause == FailureCause::discarded_section || failure.cause == FailureCause::losing_group) {
        find_discarded_target(failure);
      }
      if (failure.cause == FailureCause::region_full) list_largest(failure, true);
      if (failure.cause == FailureCause::relocation_out_of_range && index == 0) list_largest(failure, false);
    }
    explain_undefined_symbols(collection_, undefined);
  }

 private:
  /// Linkers print a name demangled, or without its platform's underscore.
  std::vector<u32> globals_of(const std::vector<Failure>& failures) const {
    std::vector<u32> globals;
    std::multimap<std::string, size_t> unmatched;
    for (const Failure& failure : failures) {
      const bool names_symbol = failure.cause != FailureCause::region_full && !failure.symbol.empty() &&
                                failure.cause != FailureCause::missing_input;
      u32 global = none;
      const std::string spelling = comparable_spelling(failure.symbol);
      for (const std::string_view prefix : {"", "_", "__imp_", "__imp__"}) {
        const bool is_possible = names_symbol && (prefix.empty() || link_.format() != Format::elf);
        const u32 found = is_possible ? graph_.find(std::string(prefix) + spelling) : none;
        if (found != none && (global == none || (is_missing(found) && !is_missing(global)))) global = found;
      }
      if (global == none && names_symbol) unmatched.emplace(demangled_key(failure.symbol), globals.size());
      globals.push_back(global);
    }
    // Demangling every name is slow, so the likely ones are tried first.
    for (const bool wants_missing : {true, false}) {
      for (u32 global = 0; global < graph_.globals.size() && !unmatched.empty(); ++global) {
        if (is_missing(global) != wants_missing || !graph_.globals[global].is_mentioned) continue;
        std::string_view name = graph_.globals[global].name;
        if (name.starts_with(import_prefix)) name.remove_prefix(import_prefix.size());
        const auto [first, last] = unmatched.equal_range(demangled_key(readable(name)));
        for (auto match = first; match != last; ++match) globals[match->second] = global;
        unmatched.erase(first, last);
      }
    }
    return globals;
  }

  std::string demangled_key(std::string_view name) const {
    return link_.format() == Format::coff ? without_microsoft_keywords(without_import_mark(name))
                                          : comparable_spelling(name);
  }

  bool is_missing(u32 global) const {
    return graph_.globals[global].definition == Definition::undefined && graph_.globals[global].is_wanted;
  }

  bool is_loaded_section(u32 atom) const {
    return graph_.is_in_link(atom) && graph_.atoms[atom].has(trait::allocated) &&
           !graph_.atoms[atom].has(trait::unwind_table) && link_.output_of(atom) != discard_output;
  }

  /// By global: a section that refers to it, and is live if any that does is.
  std::vector<u32> find_referrers() const {
    std::vector<u32> referrers(graph_.globals.size(), none);
    for (u32 atom = 0; atom < graph_.atoms.size(); ++atom) {
      if (!is_loaded_section(atom)) continue;
      for (const Arrow arrow : graph_.arrows_from(atom)) {
        if (!arrow.is_to_global) continue;
        u32& known = referrers[arrow.target];
        if (known == none || (marks_[atom].is_live() && !marks_[known].is_live())) known = atom;
      }
    }
    return referrers;
  }

  /// A driver reaches its own libraries by paths that fill a line.
  std::string short_file_name(u32 atom) {
    const std::string& path = graph_.file_of(atom).path;
    const bool is_long = is_absolute_path(path) && is_toolchain_file(path);
    return narrator_.file_name(atom).substr(is_long ? path.size() - base_name(path).size() : 0);
  }

  /// Without -ffunction-sections an unused function stays with its neighbours. Returns its name, if the global has no
  /// other user in the section; otherwise nothing.
  std::string_view unused_function_that_needs(u32 global, u32 atom, const std::vector<u32>& referrers) {
    const std::span<const std::string_view> functions = names_.symbols(atom);
    if (functions.size() < 2 || functions.size() > max_functions_searched || link_.options.exports_all ||
        link_.options.output != OutputKind::program) {
      return {};
    }
    std::set<std::string_view> called;
    std::vector<std::string_view> users;
    for (const std::string_view function : functions) {
      for (const Reference& reference : graph_.file_of(atom).object->read_references_of(function)) {
        called.insert(reference.symbol);
        if (reference.symbol == graph_.globals[global].name) users.push_back(function);
      }
    }
    const auto is_unused = [&](std::string_view function) {
      const u32 index = graph_.find(function);
      // A call to a local function of the same section leaves no relocation.
      return index != none && graph_.globals[index].atom == atom && !graph_.globals[index].is_wanted &&
             referrers[index] == none && !called.contains(function);
    };
    const auto is_other_user = [&](u32 other) {
      const auto is_to_it = [&](Arrow arrow) { return arrow.is_to_global && arrow.target == global; };
      return other != atom && marks_[other].is_live() && std::ranges::any_of(graph_.arrows_from(other), is_to_it);
    };
    if (users.empty() || !std::ranges::all_of(users, is_unused)) return {};
    for (u32 other = 0; other < graph_.atoms.size(); ++other) {
      if (is_other_user(other)) return {};
    }
    return users[0];
  }

  void trace(u32 atom, Failure& failure) {
    const bool blames_referrer = failure.cause != FailureCause::duplicate_symbol &&
                                 (failure.cause != FailureCause::not_position_independent || failure.file.empty());
    if (blames_referrer) failure.file = short_file_name(atom);
    failure.root = marks_[atom].is_live() ? narrator_.why_root(marks_[atom].root) : "nothing that runs refers to it";
    failure.chain.clear();
    for (Reason edge = Reason::relocation; atom != none; edge = marks_[atom].reason, atom = marks_[atom].parent) {
      const bool is_cut = failure.chain.size() == max_chain_hops;
      if (is_cut) atom = marks_[atom].root;
      failure.chain.push_back({is_cut ? Hop::Kind::shortcut : Hop::Kind::edge, edge, narrator_.step(atom),
                               graph_.is_section(atom) ? short_file_name(atom) : ""});
    }
  }

  bool blames_table(u32 global, Failure& failure) const {
    for (size_t index = 0; index < collection_.tables.size(); ++index) {
      const Table& table = collection_.tables[index];
      if (!collection_.outcomes[index].breaks_link() || std::ranges::count(table.bounds, global) == 0) continue;
      failure.cause = FailureCause::table_bounds;
      failure.other_symbol = table.name;
      return true;
    }
    return false;
  }

  void list_definitions(u32 global, Failure& failure) {
    if (!extractions_) extractions_.emplace(link_);
    const std::string_view name = graph_.globals[global].name;
    for (u32 index = 0; index < graph_.files.size() && failure.culprits.size() < max_culprits; ++index) {
      const LinkedFile& file = graph_.files[index];
      if (!file.is_loaded() || file.object->kind == ObjectKind::library) continue;
      const auto defines = [&](const FileSymbol& symbol) {
        return symbol.definition == Definition::strong && symbol.name == name;
      };
      if (std::ranges::none_of(file.object->symbols, defines)) continue;
      Sentences steps;
      Demand demand = extractions_->of(index);
      for (; demand.file != none && steps.size() < max_chain_hops; demand = extractions_->of(demand.file)) {
        steps.push_back(fmt::format("{} needs {}", graph_.files[demand.file].name(), readable(demand.symbol)));
      }
      failure.culprits.push_back(
          {failure.symbol, file.name(), 0, steps.empty() ? demand.reason : "extracted since " + join(steps, ", and ")});
    }
  }

  /// The linker may name the target by a symbol, by its section, or not at all.
  void find_discarded_target(Failure& failure) {
    std::optional<std::pair<u32, u32>> best;
    bool is_named = false;
    for (u32 atom = 0; atom < graph_.atoms.size() && !is_named; ++atom) {
      if (!is_loaded_section(atom) || !collection_.marks.atoms[atom].is_live()) continue;
      for (const Arrow arrow : graph_.arrows_from(atom)) {
        const u32 target = arrow.kind == EdgeKind::relocation ? graph_.atom_of(arrow) : none;
        if (target == none || !graph_.is_section(target)) continue;
        if (!graph_.atoms[target].has(trait::duplicate) && link_.output_of(target) != discard_output) continue;
        is_named = graph_.atoms[target].section == failure.symbol || names_.name(target) == failure.symbol;
        if (!best || is_named) best = {atom, target};
        if (is_named) break;
      }
    }
    if (!best) return;
    const auto [referrer, target] = *best;
    trace(referrer, failure);
    if (failure.symbol.empty()) failure.symbol = names_.name(target);
    if (graph_.atoms[target].has(trait::duplicate)) return blame_winning_group(target, failure);
    failure.cause = FailureCause::discarded_section;
    failure.other_symbol = graph_.atoms[target].section;
    const u32 placement = graph_.atoms[target].placement;
    if (placement != none) failure.other_file = link_.script.placements[placement].place;
  }

  void blame_winning_group(u32 loser, Failure& failure) const {
    failure.cause = FailureCause::losing_group;
    const LinkedFile& home = graph_.file_of(loser);
    for (const Comdat& group : home.object->comdats) {
      if (std::ranges::count(group.atoms, loser - home.first_atom) != 0) failure.other_symbol = group.signature;
    }
    for (const LinkedFile& file : graph_.files) {
      for (const Comdat& group : file.object->comdats) {
        const bool is_copy = file.is_loaded() && group.signature == failure.other_symbol && !group.atoms.empty();
        if (is_copy && graph_.is_in_link(file.first_atom + group.atoms[0])) failure.other_file = file.name();
      }
    }
    failure.other_symbol = readable(failure.other_symbol);
  }

  bool is_in_region(u32 atom, const Failure& failure) const {
    const std::string_view output = link_.output_of(atom);
    const auto placed = link_.script.output_sections.find(output);
    if (output == failure.other_symbol) return true;
    if (placed == link_.script.output_sections.end()) return false;
    return placed->second.region == failure.symbol ||
           (placed->second.load_region == failure.symbol && !graph_.atoms[atom].has(trait::zero_filled));
  }

  void list_largest(Failure& failure, bool only_in_region) {
    std::vector<u32> atoms;
    std::map<std::string_view, u64> by_archive;
    for (u32 atom = 0; atom < graph_.atoms.size(); ++atom) {
      const bool takes_room = graph_.atoms[atom].size != 0 && collection_.marks.atoms[atom].is_live();
      if (!takes_room || !is_loaded_section(atom) || (only_in_region && !is_in_region(atom, failure))) continue;
      atoms.push_back(atom);
      if (!graph_.file_of(atom).member.empty()) by_archive[graph_.file_of(atom).path] += graph_.atoms[atom].size;
    }
    std::ranges::stable_sort(atoms, std::greater(), [&](u32 atom) { return graph_.atoms[atom].size; });
    atoms.resize(std::min(atoms.size(), only_in_region ? max_culprits : max_culprits / 2));
    for (const u32 atom : atoms) {
      const std::string why =
          marks_[atom].is_live() ? narrator_.why_kept(atom, max_culprits) : "nothing that runs refers to it";
      failure.culprits.push_back({names_.name(atom), short_file_name(atom), graph_.atoms[atom].size, why});
    }
    // A library's many small functions can outweigh any one of the program's.
    for (const auto& [path, size] : by_archive) {
      const bool is_large = only_in_region && size > graph_.atoms[atoms.back()].size;
      if (is_large) failure.culprits.push_back({.file = std::string(path), .size = size});
    }
  }

  const Collection& collection_;
  const Link& link_;
  const Graph& graph_;
  const std::vector<Mark>& marks_;
  AtomNames& names_;
  Narrator narrator_;
  std::optional<Extractions> extractions_;
};

}  // namespace

Failure failure_for(const Refusal& refusal) {
  const bool is_missing = refusal.kind == Refusal::Kind::missing_file || refusal.kind == Refusal::Kind::missing_library;
  if (is_missing) return {.cause = FailureCause::missing_input, .symbol = refusal.subject};
  return {.refusal = refusal};
}

std::vector<Failure> foresee_failures(const Collection& collection) {
  const ExpectedFailures expected = find_failures(collection);
  const std::vector<Global>& globals = collection.link.graph.globals;
  std::vector<Failure> failures;
  std::ranges::transform(expected.refusals, back_inserter(failures), failure_for);
  const auto add = [&](FailureCause cause, u32 global) {
    if (failures.size() < max_failures) failures.push_back({cause, std::string(globals[global].name)});
  };
  for (const u32 global : expected.duplicates) add(FailureCause::duplicate_symbol, global);
  for (const u32 global : expected.undefined) add(FailureCause::undefined, global);
  for (size_t index = 0; index < collection.tables.size(); ++index) {
    for (const u32 bound : collection.tables[index].bounds) {
      const bool is_new = std::ranges::count(expected.undefined, bound) == 0;
      if (collection.outcomes[index].breaks_link() && is_new) add(FailureCause::undefined, bound);
    }
  }
  return failures;
}

void explain_failures(const Collection& collection, AtomNames& names, std::vector<Failure>& failures) {
  if (failures.empty()) return;
  if (collection.link.options.collects) return FailureExplainer(collection, collection, names).explain(failures);
  Link collecting = collection.link;
  collecting.options.collects = true;
  FailureExplainer(collection, Collection(collecting, collection.linker), names).explain(failures);
}

}  // namespace inspect::link

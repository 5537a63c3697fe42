#include "link/coalescing/resolution.h"

#include <algorithm>
#include <deque>

#include "link/coalescing/comparison.h"
#include "support/name_set.h"
#include "support/parallel.h"
#include "support/text.h"

namespace inspect::coalescing {
namespace {

/// Every definition of one name: those of loaded files in the order of loading, and then those of unloaded members.
using Candidates = std::vector<Candidate>;

struct Outcome {
  Resolution resolution;
  std::vector<Problem> problems;
  Problems damage;
};

std::deque<Input> read_inputs(const Report& report, Problems& damage) {
  const link::Graph& graph = *report.graph;
  std::deque<Input> inputs(graph.files.size());
  std::vector<Problems> problems(inputs.size());
  parallel_for(inputs.size(), available_threads(), [&](size_t index, unsigned) {
    Input& input = inputs[index];
    const link::LinkedFile& file = *(input.file = &graph.files[index]);
    input.binary = report.binaries[index];
    if (!file.is_loaded() && file.member.empty()) return;
    attempt(problems[index], [&] {
      input.definitions = with_context(file.name(), [&] { return read_definitions(graph, file, report.format); });
    });
  });
  for (const Problems& found : problems) damage.insert(damage.end(), found.begin(), found.end());
  return inputs;
}

/// One list for each name that some loaded file lets the linker coalesce.
std::vector<Candidates> gather_candidates(std::deque<Input>& inputs, link::Graph& graph) {
  std::vector<Input*> order;
  order.reserve(inputs.size());
  for (Input& input : inputs) order.push_back(&input);
  std::ranges::stable_sort(order, {}, [](const Input* input) { return input->file->rank; });

  std::vector<u32> list_of_global(graph.globals.size(), link::none);
  u32 list_count = 0;
  for (Input* input : order) {
    for (Definition& definition : input->definitions) {
      // The model has no use for a group's signature that is no symbol.
      if (definition.global == link::none) {
        definition.global = graph.intern(definition.name);
        list_of_global.resize(graph.globals.size(), link::none);
      }
      const bool is_coalescible = definition.rule != Rule::strong && input->file->is_loaded();
      if (is_coalescible && list_of_global[definition.global] == link::none) {
        list_of_global[definition.global] = list_count++;
      }
    }
  }
  std::vector<Candidates> lists(list_count);
  for (const Input* input : order) {
    for (const Definition& definition : input->definitions) {
      const u32 number = list_of_global[definition.global];
      if (number == link::none) continue;
      // `name@@VERSION` and `name` in one file are one definition.
      const bool is_repeat = !lists[number].empty() && lists[number].back().input == input;
      if (!is_repeat) lists[number].push_back({input, &definition});
    }
  }
  return lists;
}

/// Null if the name is lost with its group, or if a script defines it.
const Candidate* find_kept(const Candidates& candidates, const link::Graph& graph) {
  const link::Global& global = graph.globals[candidates.front().definition->global];
  const bool is_defined = global.definition != link::Definition::undefined;
  const auto kept = std::ranges::find_if(candidates, [&](const Candidate& copy) {
    if (is_defined) return copy.input->file == &graph.files[global.file];
    return !copy.definition->is_symbol && copy.input->file->is_loaded() && !copy.definition->is_in_dropped_group;
  });
  return kept == candidates.end() ? nullptr : &*kept;
}

Copy copy_of(const Candidate& candidate, Fate fate) {
  return {candidate.input->file, candidate.definition->size, candidate.definition->rule, fate};
}

bool is_coff_comdat(const Definition& definition) { return definition.rule >= Rule::no_duplicates; }

bool is_default(const Definition& definition) {
  return definition.rule == Rule::weak || definition.rule == Rule::common;
}

/// Why the linker refuses to drop `lost` for `kept`; empty if it does not.
std::string_view objection(const Definition& kept, const Definition& lost, bool differs) {
  if (lost.is_in_dropped_group || is_default(kept) || is_default(lost)) return {};
  const auto is_either = [&](Rule rule) { return kept.rule == rule || lost.rule == rule; };
  if (!kept.yields && !lost.yields) {
    return is_either(Rule::coalesced_section) ? "a coalesced section permits that only with .weak_definition"
                                              : "neither copy gives way";
  }
  if (!is_coff_comdat(kept) && !is_coff_comdat(lost)) return {};
  if (kept.yields != lost.yields) return "only one copy is a COMDAT that may be dropped";
  // Microsoft's compiler marks a vtable `largest` with RTTI and `any` without, and GCC marks `same-size` what clang
  // marks `any`.
  if (kept.rule != lost.rule) {
    return is_either(Rule::any) && !is_either(Rule::exact_match) ? "" : "their selection rules conflict";
  }
  if (kept.rule == Rule::same_size && kept.size != lost.size) return "its selection rule asks for the same size";
  return kept.rule == Rule::exact_match && differs ? "its selection rule asks for the same contents" : "";
}

Category category_of(const Resolution& resolution, const Definition& definition, Format format) {
  const std::string_view name = resolution.name.substr(resolution.name.starts_with("__Z") ? 1 : 0);
  // The Itanium ABI's vtables, VTTs and construction vtables, and Microsoft's vftables and vbtables.
  if (is_among(name, {starting("_ZTV"), starting("_ZTT"), starting("_ZTC"), starting("??_7"), starting("??_8")}))
    return Category::vtable;
  if (is_among(name, {starting("_ZTI"), starting("_ZTS"), starting("??_R")})) return Category::type_info;
  // Mach-O marks an inline function weak too, so there the mark does not show that an override was expected.
  const auto is_weak_default = [](const Copy& copy) { return copy.fate != Fate::discarded || copy.rule == Rule::weak; };
  const bool is_overridden = format != Format::macho && resolution.kept() != nullptr && !definition.yields &&
                             resolution.copies.size() > 1 && std::ranges::all_of(resolution.copies, is_weak_default);
  if (is_overridden) return Category::overridden;
  return definition.is_code ? Category::function : Category::data;
}

void add_loser(const Report& report, const Candidate* kept, const Candidate& lost, Outcome& outcome) {
  Resolution& resolution = outcome.resolution;
  Copy& copy = resolution.copies.emplace_back(copy_of(lost, Fate::discarded));
  const bool keeps_bytes =
      lost.definition->is_in_unsplit_section && report.linker && report.linker->family == link::Family::ld64_lld;
  if (!keeps_bytes) resolution.saved += lost.definition->removable;
  if (kept == nullptr || lost.input->is_library()) return;
  attempt(outcome.damage, [&] {
    Comparison comparison = compare(*kept, lost);
    copy.differs = comparison.differs;
    if (comparison.difference) copy.difference = std::make_shared<const Difference>(std::move(*comparison.difference));
  });
  const std::string_view why = objection(*kept->definition, *lost.definition, copy.differs.value_or(false));
  if (why.empty() || report.allows_duplicates) return;
  outcome.problems.push_back(
      {"duplicate-symbol", copy.file->name(),
       fmt::format("{} is also defined in {}, and {}", resolution.name, kept->input->file->name(), why)});
}

Outcome resolve_name(const Report& report, const Candidates& candidates) {
  const Candidate* kept = find_kept(candidates, *report.graph);
  const Definition& first = *(kept != nullptr ? *kept : candidates.front()).definition;
  Outcome outcome{.resolution = {.name = first.name}};
  Resolution& resolution = outcome.resolution;
  resolution.copies.reserve(candidates.size());
  if (kept != nullptr) resolution.copies.push_back(copy_of(*kept, Fate::kept));
  for (const Candidate& candidate : candidates) {
    if (!candidate.input->file->is_loaded()) {
      resolution.copies.push_back(copy_of(candidate, Fate::not_loaded));
    } else if (&candidate != kept) {
      add_loser(report, kept, candidate, outcome);
    }
  }
  resolution.category = category_of(resolution, first, report.format);
  return outcome;
}

/// What only shared libraries define is not listed. Nor is an ordinary function in COFF, which gets a COMDAT just so
/// that it can be dropped if it is unused.
bool is_worth_listing(const Resolution& resolution) {
  const Copy& first = resolution.copies.front();
  return !first.is_in_library() && (resolution.copies.size() > 1 || first.rule != Rule::no_duplicates);
}

}  // namespace

void list_copies(Report& report, Problems& damage) {
  std::deque<Input> inputs = read_inputs(report, damage);
  const std::vector<Candidates> lists = gather_candidates(inputs, *report.graph);
  std::vector<Outcome> outcomes(lists.size());
  parallel_for(lists.size(), available_threads(),
               [&](size_t index, unsigned) { outcomes[index] = resolve_name(report, lists[index]); });
  for (Outcome& outcome : outcomes) {
    std::ranges::move(outcome.problems, std::back_inserter(report.problems));
    std::ranges::move(outcome.damage, std::back_inserter(damage));
    if (report.is_dynamic() || is_worth_listing(outcome.resolution)) {
      report.symbols.push_back(std::move(outcome.resolution));
    }
  }
  std::ranges::sort(report.symbols, [](const Resolution& first, const Resolution& second) {
    return first.saved != second.saved ? first.saved > second.saved : first.name < second.name;
  });
}

}  // namespace inspect::coalescing

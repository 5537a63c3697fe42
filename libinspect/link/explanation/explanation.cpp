#include "link/explanation/explanation.h"

#include <algorithm>

#include "link/diagnosis/narrator.h"
#include "link/explanation/sizes.h"
#include "link/explanation/why.h"
#include "support/parallel.h"

namespace inspect::link {
namespace {

bool is_collectable(const Graph& graph, u32 atom) { return graph.is_section(atom) && graph.is_in_link(atom); }

std::vector<RemovedSection> removed_sections(const Collection& collection, AtomNames& names) {
  const Graph& graph = collection.link.graph;
  std::vector<u32> atoms;
  for (u32 atom = 0; atom < graph.atoms.size(); ++atom) {
    if (is_collectable(graph, atom) && !collection.marks.atoms[atom].is_live()) atoms.push_back(atom);
  }
  // Demangling is most of the work.
  constexpr size_t share = 1024;
  std::vector<RemovedSection> removed(atoms.size());
  parallel_for((atoms.size() + share - 1) / share, available_threads(), [&](size_t number, unsigned /*worker*/) {
    for (size_t index = number * share; index < std::min(atoms.size(), (number + 1) * share); ++index) {
      const Atom& atom = graph.atoms[atoms[index]];
      removed[index] = {names.name(atoms[index]), &graph.file_of(atoms[index]), atom.section, atom.size};
    }
  });
  return removed;
}

Totals totals_of(const Collection& collection) {
  const Graph& graph = collection.link.graph;
  Totals totals;
  for (u32 atom = 0; atom < graph.atoms.size(); ++atom) {
    if (!is_collectable(graph, atom) || !graph.atoms[atom].has(trait::allocated)) continue;
    const bool is_kept = collection.marks.atoms[atom].is_live();
    (is_kept ? totals.kept_bytes : totals.removed_bytes) += graph.atoms[atom].size;
    ++(is_kept ? totals.kept_sections : totals.removed_sections);
  }
  return totals;
}

}  // namespace

Explanation explain(const Questions& questions, const Collection& collection, Narrator& narrator) {
  Explanation explanation;
  for (const std::string& question : questions.names) {
    std::vector<WhyAnswer> answers = answer_why(question, collection, narrator);
    if (answers.empty()) explanation.unanswered.push_back(question);
    std::ranges::move(answers, std::back_inserter(explanation.answers));
  }
  if (questions.lists_removed) explanation.removed = removed_sections(collection, narrator.names());
  if (questions.most_ranked != 0) explanation.sizes = rank_sizes(collection, narrator, questions.most_ranked);
  if (questions.lists_removed || explanation.sizes) explanation.totals = totals_of(collection);
  return explanation;
}

}  // namespace inspect::link

#include "link/explanation/sizes.h"

#include <algorithm>
#include <functional>
#include <map>

#include "link/explanation/retention.h"

namespace inspect::link {
namespace {

class Ranker {
 public:
  Ranker(const Collection& collection, size_t most)
      : graph_(collection.link.graph),
        weights_(graph_.atoms.size() + graph_.globals.size()),
        holds_(find_holds(collection.link, collection.rules, collection.tables), weights_.size()),
        most_(most) {
    for (u32 atom = 0; atom < graph_.atoms.size(); ++atom) {
      const bool is_loaded = graph_.atoms[atom].has(trait::allocated) && collection.marks.atoms[atom].is_live();
      if (is_loaded) weights_[atom] = graph_.atoms[atom].size;
    }
  }

  /// `part_of` gives an atom's part, or `none`. `describe` names a part.
  Ranking rank(size_t part_count, const std::function<u32(u32 atom)>& part_of,
               const std::function<Retention(u32 part)>& describe) const {
    std::vector<u32> parts(weights_.size(), none);
    std::vector<u64> own_sizes(part_count);
    for (u32 atom = 0; atom < graph_.atoms.size(); ++atom) {
      if (graph_.is_section(atom)) parts[atom] = part_of(atom);
      if (parts[atom] != none) own_sizes[parts[atom]] += weights_[atom];
    }
    const std::vector<u64> retained = holds_.retained(parts, part_count, weights_);
    std::vector<u32> order;
    for (u32 part = 0; part < part_count; ++part) {
      if (retained[part] != 0) order.push_back(part);
    }
    std::ranges::stable_sort(order, std::greater(), [&](u32 part) { return retained[part]; });
    Ranking ranking{.count = order.size()};
    for (const u32 part : std::span(order).first(std::min(most_, order.size()))) {
      Retention& row = ranking.rows.emplace_back(describe(part));
      row.size = own_sizes[part];
      row.retained = retained[part];
    }
    return ranking;
  }

 private:
  const Graph& graph_;
  /// By node of the holds.
  std::vector<u64> weights_;
  HoldGraph holds_;
  size_t most_;
};

Retention describe_atom(const Graph& graph, Narrator& narrator, u32 atom) {
  AtomNames& names = narrator.names();
  const std::string section(graph.atoms[atom].section);
  const std::span<const std::string_view> symbols = names.symbols(atom);
  Retention row{.symbol = section, .name = section, .section = section, .file = narrator.file_name(atom)};
  // Two are commonly aliases, as a constructor's are. More share a section, which none of them stands for.
  if (symbols.size() > 2) row.name += " with " + names.name(atom);
  if (symbols.size() == 1 || symbols.size() == 2) {
    row.symbol = symbols[0];
    row.name =
        symbols.size() == 2 && readable(symbols[0]) != readable(symbols[1]) ? names.name(atom) : readable(symbols[0]);
  }
  return row;
}

}  // namespace

Sizes rank_sizes(const Collection& collection, Narrator& narrator, size_t most) {
  const Graph& graph = collection.link.graph;
  std::map<std::string_view, u32> first_members;
  std::vector<u32> archives(graph.files.size(), none);
  for (u32 file = 0; file < graph.files.size(); ++file) {
    if (!graph.files[file].member.empty())
      archives[file] = first_members.try_emplace(graph.files[file].path, file).first->second;
  }
  const Ranker ranker(collection, most);
  return {.symbols = ranker.rank(graph.atoms.size(), std::identity(),
                                 [&](u32 atom) { return describe_atom(graph, narrator, atom); }),
          .files = ranker.rank(
              graph.files.size(), [&](u32 atom) { return graph.atoms[atom].file; },
              [&](u32 file) { return Retention{.file = graph.files[file].name()}; }),
          .archives = ranker.rank(
              graph.files.size(), [&](u32 atom) { return archives[graph.atoms[atom].file]; },
              [&](u32 file) { return Retention{.file = graph.files[file].path}; })};
}

}  // namespace inspect::link

#include "link/tables/marker_tables.h"

#include <algorithm>
#include <map>

#include "link/inputs/atom_names.h"
#include "link/tables/bounds.h"
#include "link/tables/regions.h"
#include "support/name_set.h"
#include "support/text.h"

namespace inspect::link {
namespace {

/// PE's own uses of `$`. The C runtime's `.CRT` is among the implicit tables.
bool is_compilers_group(std::string_view name) {
  return is_compilers_section(name) ||
         is_among(name, {".CRT", ".didat", ".gehcont", ".gfids", ".giats", ".gljmp", ".rtc", ".tls"});
}

class MarkerFinder {
 public:
  MarkerFinder(const Link& link, std::vector<Table>& tables)
      : link_(link), graph_(link.graph), names_(graph_), tables_(tables) {}

  void find() {
    gather_runs();
    if (runs_.empty()) return;
    find_referrers();
    for (auto& [output, run] : runs_) {
      std::ranges::stable_sort(run, {}, [&](u32 atom) { return order_of(atom); });
      add_tables(run);
    }
  }

 private:
  /// Where a section goes among the others of its output section. Those that compare equal stay in link order.
  using Order = std::pair<u32, std::string_view>;

  bool is_sorted(const Atom& atom) const {
    if (link_.format() == Format::coff) return atom.section.find('$') != std::string_view::npos;
    return link_.script.placements[atom.placement].is_sorted;
  }

  Order order_of(u32 index) const {
    const Atom& atom = graph_.atoms[index];
    return {atom.placement, is_sorted(atom) ? atom.section : ""};
  }

  void gather_runs() {
    const bool is_coff = link_.format() == Format::coff;
    if (!is_coff && !link_.script.has_layout) return;
    const std::vector<bool> is_region = find_regions(link_);
    std::vector<bool> is_entry(graph_.atoms.size());
    for (const Table& table : tables_) {
      for (const u32 entry : table.entries) is_entry[entry] = true;
    }
    for (u32 index = 0; index < graph_.atoms.size(); ++index) {
      const Atom& atom = graph_.atoms[index];
      if (is_entry[index] || !atom.has(trait::allocated) ||
          atom.has(trait::code | trait::constructors | trait::initializer))
        continue;
      const std::string_view output = link_.output_of(index);
      const bool is_candidate = is_coff ? is_sorted(atom) && !is_compilers_group(output)
                                        : atom.placement != none && !is_region[atom.placement];
      if (!is_candidate || !graph_.is_section(index)) continue;
      runs_[output].push_back(index);
      referrers_[index];
    }
  }

  void find_referrers() {
    for (u32 source = 0; source < graph_.atoms.size(); ++source) {
      if (!graph_.is_in_link(source) || !graph_.atoms[source].has(trait::allocated)) continue;
      for (const Arrow arrow : graph_.arrows_from(source)) {
        const auto target =
            arrow.kind == EdgeKind::relocation ? referrers_.find(graph_.atom_of(arrow)) : referrers_.end();
        if (target != referrers_.end() && target->first != source) target->second.push_back(source);
      }
    }
  }

  /// Code refers to ordinary variables too, so a marker must also be empty, named as an end, or sorted to one.
  bool is_marker(u32 index, const std::vector<u32>& run) {
    if (referrers_[index].empty()) return false;
    const Atom& atom = graph_.atoms[index];
    const bool is_outermost = order_of(index) == order_of(run.front()) || order_of(index) == order_of(run.back());
    const auto names_an_end = [](std::string_view name) { return parse_side(readable(name)).side != Side::neither; };
    return atom.size == 0 || (is_outermost && is_sorted(atom)) || names_an_end(atom.section) ||
           (is_sorted(atom) && std::ranges::any_of(names_.symbols(index), names_an_end));
  }

  /// U-Boot sorts many lists into one run, each between empty markers whose names differ in their last character.
  void add_tables(const std::vector<u32>& run) {
    std::map<std::string_view, std::vector<u32>> lists;
    std::vector<u32> others;
    for (const u32 index : run) {
      if (!is_marker(index, run)) continue;
      const Atom& atom = graph_.atoms[index];
      (atom.size == 0 ? lists[atom.section.substr(0, atom.section.size() - 1)] : others).push_back(index);
    }
    for (const auto& [stem, markers] : lists) {
      const bool has_both_ends = order_of(markers.front()) != order_of(markers.back());
      if (has_both_ends) add_table(markers, run);
      if (!has_both_ends) others.insert(others.end(), markers.begin(), markers.end());
    }
    std::ranges::stable_sort(others, {}, [&](u32 atom) { return order_of(atom); });
    if (!others.empty()) add_table(others, run);
  }

  void add_table(const std::vector<u32>& markers, const std::vector<u32>& run) {
    const auto order = [&](u32 atom) { return order_of(atom); };
    const auto first = std::ranges::upper_bound(run, order_of(markers.front()), {}, order);
    const auto last = std::ranges::lower_bound(run, order_of(markers.back()), {}, order);
    if (first >= last) return;
    std::set<u32> readers;
    for (const u32 marker : markers) readers.insert(referrers_[marker].begin(), referrers_[marker].end());
    tables_.push_back({.kind = TableKind::markers,
                       .name = name_of(markers.front(), markers.back()),
                       .entries = {first, last},
                       .readers = {readers.begin(), readers.end()},
                       .output = std::string(link_.output_of(markers.front()))});
  }

  /// `name` for PE's `name$a`, and otherwise a pattern for the sections, such as `.rti_fn.*`.
  std::string name_of(u32 start, u32 end) const {
    const std::string_view first = graph_.atoms[start].section;
    const std::string_view common(first.begin(), std::ranges::mismatch(first, graph_.atoms[end].section).in1);
    if (link_.format() == Format::coff || common.size() < 2) return std::string(link_.output_of(start));
    return std::string(common) + "*";
  }

  const Link& link_;
  const Graph& graph_;
  AtomNames names_;
  std::vector<Table>& tables_;
  /// By output section: the sections that could be markers or entries.
  std::map<std::string_view, std::vector<u32>> runs_;
  /// For each of those, the atoms that refer to it.
  std::unordered_map<u32, std::vector<u32>> referrers_;
};

}  // namespace

void add_marker_tables(const Link& link, std::vector<Table>& tables) { MarkerFinder(link, tables).find(); }

}  // namespace inspect::link

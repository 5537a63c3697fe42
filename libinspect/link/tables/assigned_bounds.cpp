#include "link/tables/assigned_bounds.h"

#include <algorithm>
#include <array>

#include "support/error.h"

namespace inspect::link {
namespace {

/// A place in the layout: one end of an output section, or else the place before one of the script's placements.
struct Landmark {
  std::string_view section;
  bool is_end = false;
  std::optional<u32> position;
};

/// Nothing if the value is no such place. `start` is the table's other bound, which a stop may count from.
std::optional<Landmark> landmark_of(const Assignment& value, const std::string& start_name,
                                    const std::optional<Landmark>& start) {
  if (value.has_arithmetic) return std::nullopt;
  const bool counts_from_start = value.reads == SymbolNames{start_name} && start && !start->position && !start->is_end;
  const std::array bases{!value.reads.empty(), !value.address_of.empty(), value.position.has_value()};
  if (std::ranges::count(bases, true) != 1) return std::nullopt;
  if (value.position) return value.size_of.empty() ? std::optional(Landmark{.position = value.position}) : std::nullopt;
  const std::string_view section = counts_from_start ? start->section : std::string_view(value.address_of);
  if (section.empty() || (!value.size_of.empty() && value.size_of != section)) return std::nullopt;
  return Landmark{section, !value.size_of.empty()};
}

class Layout {
 public:
  explicit Layout(const Script& script) {
    for (const Assignment& assignment : script.assignments) by_symbol_[assignment.symbol] = &assignment;
    for (u32 index = 0; index < script.placements.size(); ++index) {
      extents_.try_emplace(script.placements[index].output, index, index).first->second.second = index + 1;
    }
  }

  void follow(Table& table) const {
    const std::string start_name = "__start_" + table.name;
    const Assignment* start_value = value_of(start_name);
    const Assignment* stop_value = value_of("__stop_" + table.name);
    if (start_value == nullptr && stop_value == nullptr) return;
    const auto start = start_value ? landmark_of(*start_value, start_name, {}) : Landmark{table.name, false};
    const auto stop = stop_value ? landmark_of(*stop_value, start_name, start) : Landmark{table.name, true};
    if (start && stop && !start->position && start->section == stop->section && !start->is_end && stop->is_end) {
      table.output = start->section;
      return;
    }
    const std::optional<u32> first = position_of(start);
    const std::optional<u32> last = position_of(stop);
    if (first && last) {
      table.range = {*first, std::max(*first, *last)};
      return;
    }
    const Assignment& culprit =
        *(stop_value == nullptr || (!first && start_value != nullptr) ? start_value : stop_value);
    table.gap = fmt::format("{}: the value of {} is not worked out", culprit.place, culprit.symbol);
  }

 private:
  const Assignment* value_of(const std::string& symbol) const {
    const auto found = by_symbol_.find(symbol);
    return found == by_symbol_.end() ? nullptr : found->second;
  }

  std::optional<u32> position_of(const std::optional<Landmark>& landmark) const {
    if (!landmark) return std::nullopt;
    const auto extent = extents_.find(landmark->section);
    if (extent == extents_.end()) return landmark->position;
    return landmark->is_end ? extent->second.second : extent->second.first;
  }

  std::unordered_map<std::string_view, const Assignment*> by_symbol_;
  /// By output section: its placements, as [first, last).
  std::unordered_map<std::string_view, std::pair<u32, u32>> extents_;
};

}  // namespace

void follow_assigned_bounds(const Script& script, std::vector<Table>& tables) {
  const Layout layout(script);
  for (Table& table : tables) layout.follow(table);
}

}  // namespace inspect::link
